import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFileAtomic } from '../../core/files.ts';
import { hashJson } from '../../core/json.ts';
import { type Env, tareHome } from '../../core/locations.ts';

/** Something from a project that a person may agree to run: a config file, or one server's entry in a host's file. */
export interface Subject {
  path: string;
  /** Consent lapses when this changes. Only a hash of it is kept. */
  content: unknown;
}

const markerOf = ({ path, content }: Subject, env: Env) => join(tareHome(env), 'trust', hashJson([path, content]));

export const isTrusted = (subject: Subject, env: Env): boolean =>
  env.TARE_TRUST === '1' || existsSync(markerOf(subject, env));

export function rememberTrust(subject: Subject, env: Env): void {
  const marker = markerOf(subject, env);
  mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
  writeFileAtomic(marker, `${JSON.stringify({ version: 1, path: subject.path })}\n`, 0o600);
}
