import type { Env } from '../../core/locations.ts';
import { lastStepFile, readLinks, sessionFolder } from '../../runtime/hooks/sessions.ts';
import { stepFileText } from '../../runtime/hooks/split-skills.ts';
import type { CallerFlags, ConfigFlags } from '../flags.ts';

/** The skeleton and step of each flow that a conversation is in, else the step file that it last read. Rejects where their config is not trusted. */
export async function flowTextOf(
  session: string,
  flags: ConfigFlags & CallerFlags,
  env: Env,
): Promise<string | undefined> {
  const folder = sessionFolder(session, env);
  const links = readLinks(folder);
  if (links.length === 0) {
    const stepFile = lastStepFile(folder);
    return stepFile && stepFileText(stepFile, () => true);
  }
  return (await import('./evaluator.ts')).describeRuns(links, flags, env);
}
