import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { signatureWithin } from '../../catalog/signature.ts';
import { toolFields } from '../../config/lookup.ts';
import { skillFolder, stepFile } from '../../config/skill-paths.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { matchesGlob } from '../../core/globs.ts';
import { homeFolder } from '../../core/locations.ts';
import type { Caller } from '../../core/tools.ts';
import { currentStep, type Run } from '../../flow/run.ts';
import { describeMatch, type StepParts } from '../../flow/step-text.ts';
import {
  endingOf,
  entriesFor,
  isExclusion,
  namedBy,
  type Step,
  type StepEnding,
  type ToolMatch,
} from '../../flow/steps.ts';
import { isHostTool } from '../../policy/access.ts';
import { skillFileAmong } from '../../skills/find.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';
import type { FlowContext } from '../flow-port.ts';

/** A step that admits a whole server would otherwise bring back the load that the gateway took away. */
const MOST_SIGNATURES = 20;
const SIGNATURE_CHARACTERS = 3000;

export const folderOf = ({ config }: FlowContext, { skill }: Pick<Run, 'skill'>): string =>
  skillFolder(skill, config.dir, homeFolder({}));

/** Read anew each time, so that an edit to the wording needs no restart. Throws `bad-input`. */
export const readWording = (folder: string, { id, section }: Step): string =>
  section ? `Do what the skill's SKILL.md says under "${section}".` : readTextFile(stepFile(folder, id)).text;

export function skillFileIn(folder: string): string {
  const name = existsSync(folder) ? skillFileAmong(readdirSync(folder)) : undefined;
  if (!name) throw new TareError('bad-input', 'has no SKILL.md', { path: folder });
  return join(folder, name);
}

export function readSkeleton(folder: string): string {
  const { text } = readTextFile(skillFileIn(folder));
  return text.slice(parseFrontMatter(text).bodyStart).replace(/^(?:\r?\n)+/, '');
}

/** How the current step of a run ends. A tool whose effect is not known counts as a write. */
export function endingAt({ config, toolsOf }: FlowContext, caller: Caller, run: Run): StepEnding {
  return endingOf(currentStep(run), (pattern) => {
    // Only the config speaks for a `host.` tool, so that a step ends alike in a hook, a conversation and `tare flow`.
    const known = toolsOf(caller).filter(({ id }) => matchesGlob(pattern, id) && !isHostTool(config, id));
    if (known.length > 0) return known.every(({ effect }) => effect === 'read');
    return toolFields(config, pattern).effect === 'read';
  });
}

function toolsAt({ config, toolsOf }: FlowContext, caller: Caller, run: Run) {
  const named = namedBy(currentStep(run));
  const served = toolsOf(caller).filter(({ id }) => entriesFor(named, id).length > 0);
  const others = currentStep(run).tools.filter(
    (entry) => !isExclusion(entry) && !served.some(({ id }) => matchesGlob(entry.tool, id)),
  );
  const overflow = served.slice(MOST_SIGNATURES).map(({ id }) => id);
  const isDirect = ({ tool }: ToolMatch) => config.servers.size === 0 || isHostTool(config, tool);
  const signatures = [
    ...served.slice(0, MOST_SIGNATURES).map((tool) => signatureWithin(tool, SIGNATURE_CHARACTERS).text),
    ...(overflow.length > 0 ? [`Also: ${overflow.join(', ')}`] : []),
    ...others.filter((entry) => !isDirect(entry)).map(describeMatch),
  ];
  return { signatures, direct: others.filter(isDirect).map(describeMatch) };
}

/** What the model is to know at a run's step, but for the skeleton. Throws `bad-input`. */
export const partsAt = (context: FlowContext, caller: Caller, run: Run): StepParts => ({
  wording: readWording(folderOf(context, run), currentStep(run)),
  ...toolsAt(context, caller, run),
  ending: endingAt(context, caller, run),
});
