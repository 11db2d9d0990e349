// Joins the fresh start to one run of `tare hook`: its settings, prices and flows.
import { findConfig } from '../../config/access/find.ts';
import { messageOf } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import type { Json } from '../../core/json.ts';
import { builtEntry } from '../../core/locations.ts';
import { shellWord } from '../../core/text.ts';
import { answerFreshStart } from '../../features/handoff/offer.ts';
import { DEFAULT_SETTINGS } from '../../features/handoff/offer-settings.ts';
import type { FreshEvent, FreshStartHost } from '../../hosts/hooks/fresh-start.ts';
import type { Digest } from '../../runtime/hooks/digest.ts';
import type { HookAnswer } from '../../runtime/hooks/events.ts';
import { fingerprint } from '../../runtime/hooks/fingerprint.ts';
import { digestOf, type HookOptions } from '../../runtime/hooks/triage.ts';
import type { HookFlags } from './flags.ts';

const thisCommand = () => [process.execPath, builtEntry('tare')].map((word) => shellWord(word)).join(' ');

/** Words and quotes, by which no shell runs a second command or writes a file. */
const PLAIN_ARGUMENTS = /^[\p{L}\p{N} _:.,/=+'"-]*$/u;

/** Whether a command line is the hand-off's way to recall, and nothing more. */
export function onlyRecalls(line: Json | undefined): boolean {
  const start = `${thisCommand()} recall `;
  return typeof line === 'string' && line.startsWith(start) && PLAIN_ARGUMENTS.test(line.slice(start.length));
}

/** A config that does not name the fresh start is not parsed, and one that cannot be read changes nothing. */
async function configured(config: string | undefined, options: HookOptions): Promise<Digest['freshStart']> {
  try {
    if (config === undefined || !readTextFile(config).text.includes('freshStart')) return undefined;
    return (await digestOf(config, options)).freshStart;
  } catch {
    return undefined;
  }
}

async function hasConsent(config: string, flags: HookFlags): Promise<boolean> {
  const [access, { loadConfig }] = await Promise.all([import('../config-access.ts'), import('../../config/load.ts')]);
  return access.hasConsent(loadConfig(config), flags);
}

/** It never rejects: the fresh start only saves, so on any fault the prompt goes through. */
export async function freshStartAnswer(
  event: FreshEvent,
  traits: FreshStartHost,
  flags: HookFlags,
  options: HookOptions,
): Promise<HookAnswer> {
  const { env, fits } = options;
  try {
    const config = flags.config ?? options.folders.map(findConfig).find(Boolean);
    const ofProject = await configured(config, options);
    const settings = (flags.freshStart || ofProject) && { ...DEFAULT_SETTINGS, ...flags.freshStart, ...ofProject };
    return await answerFreshStart(event, {
      host: flags.host,
      traits,
      env,
      settings,
      entry: fingerprint(JSON.stringify(flags)),
      isDedicated: flags.freshStart !== undefined,
      skipsSummary: traits.keepsWords === true && flags.freshStart?.mode === 'auto',
      command: thisCommand(),
      fits,
      isAuto: async () =>
        settings?.mode === 'auto' && (flags.freshStart?.mode === 'auto' || (await hasConsent(config ?? '', flags))),
      ratesOf: async (model, tokens) => (await import('../listed-rates.ts')).listedRates(config, model, tokens),
      flowText: async (session) => (await import('./flow-text.ts')).flowTextOf(session, flags, env),
    });
  } catch (error) {
    return env.TARE_DEBUG ? { warning: `tare's fresh start failed: ${messageOf(error)}` } : {};
  }
}
