import { resolve } from 'node:path';
import type { Env } from '../../core/locations.ts';
import type { Fits } from '../../runtime/hooks/events.ts';
import { realPath } from '../../runtime/hooks/guard.ts';
import { lastStepFile, readLinks, sessionFolder } from '../../runtime/hooks/sessions.ts';
import { pagesWithin, stepFileReplay } from '../../runtime/hooks/split-skills.ts';
import type { CallerFlags, ConfigFlags } from '../flags.ts';

/** The skeleton and step of each flow that a conversation is in, else the step file that it last read. Rejects where their config is not trusted. */
export async function flowTextOf(
  session: string,
  flags: ConfigFlags & CallerFlags,
  env: Env,
): Promise<string | undefined> {
  const folder = sessionFolder(session, env);
  const links = readLinks(folder);
  if (links.length === 0) return stepFileReplay(lastStepFile(folder), () => true)?.text;
  const replays = await (await import('./evaluator.ts')).describeRuns(links, flags, env, () => true);
  return replays.flatMap(({ text }) => text || []).join('\n\n');
}

/**
 * A conversation's skeletons and steps for which the main entry has no room, as a text for each further entry. The entries run
 * side by side, and agree because each works out the same replay.
 */
export async function pagesLeftOut(
  session: string,
  flags: ConfigFlags & CallerFlags,
  env: Env,
  { entries, fits }: { entries: number; fits: Fits },
): Promise<string[]> {
  const folder = sessionFolder(session, env);
  const all = readLinks(folder);
  if (all.length === 0) return pagesWithin(stepFileReplay(lastStepFile(folder), fits)?.leftOut ?? [], entries, fits);
  const config = flags.config === undefined ? all[0]?.config : realPath(resolve(flags.config));
  const links = all.filter((link) => link.config === config);
  if (links.length === 0) return [];
  const replays = await (await import('./evaluator.ts')).describeRuns(links, flags, env, fits);
  return pagesWithin(
    replays.flatMap(({ leftOut }) => leftOut),
    entries,
    fits,
  );
}
