import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Config } from '../config/load.ts';
import { printable } from '../render/terminal.ts';
import type { Meaning } from '../runtime/meaning.ts';
import { hasConsent } from './config-access.ts';
import type { ConfigFlags } from './flags.ts';
import { warn } from './output.ts';

export const EMBEDDINGS_FLAG = [
  '--embeddings <model>',
  'go by meaning too: default, a Hugging Face id, which is downloaded, or a folder',
] as const;

/** The flag's model, else that of a trusted config. */
export async function meaningOf(
  config: Config,
  flags: ConfigFlags & { embeddings?: string },
): Promise<Meaning | undefined> {
  const named = flags.embeddings && existsSync(flags.embeddings) ? resolve(flags.embeddings) : flags.embeddings;
  if (named === undefined && (config.embeddings === undefined || !hasConsent(config, flags))) return undefined;
  const { openMeaning } = await import('../runtime/meaning.ts');
  return openMeaning({ ...config, embeddings: named ?? config.embeddings }, process.env, (text) =>
    warn(printable(text)),
  );
}
