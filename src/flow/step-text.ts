import { currentStep, type Run } from './run.ts';
import { choicesOf, isExclusion, type StepEnding, type ToolMatch } from './steps.ts';

/** The way in that a text is written for. It decides how the model is told to call a tool and to end a step. */
export type Audience = Run['startedBy'];

/** A shell command is the one move that every host's model has, and this one needs no program and no permission. */
export const DONE_COMMAND = 'echo tare-done';

export const describeMatch = ({ tool, when }: ToolMatch): string => (when ? `${tool} (where \`${when}\`)` : tool);

function sayingDone(run: Run, audience: Audience): string {
  const choices = choicesOf(currentStep(run));
  const choice = choices.length > 0 ? 'CHOICE' : undefined;
  const among = choice ? `, where CHOICE is ${choices.join(' or ')},` : '';
  if (audience === 'hook')
    return `run the shell command \`${[DONE_COMMAND, run.step, choice].join(' ').trim()}\`${among}`;
  return `call start_flow with ${JSON.stringify({ name: run.flow, run: run.id, done: run.step, choice })}${among}`;
}

/** The next legal move at a run's step, as a sentence. */
export function nextMove(run: Run, ending: StepEnding, audience: Audience): string {
  if (ending.by === 'word') return `When this step is done, ${sayingDone(run, audience)} to go on.`;
  if (ending.by === 'approval') return `A person must approve this step. To ask, ${sayingDone(run, audience)}.`;
  const tools = ending.of.filter((entry) => !isExclusion(entry)).map(describeMatch);
  return `This step ends when ${tools.join(' or ')} succeeds.`;
}

export interface StepParts {
  /** SKILL.md without its front matter, where the model may not have it. */
  skeleton?: string;
  /** The step's file, which stands in the text byte for byte. */
  wording: string;
  /** Of the step's tools behind the gateway: in full where they are known, else by name. */
  signatures: readonly string[];
  /** Its tools that the model has without the gateway. */
  direct?: readonly string[];
  /** The skill's folder, for a model that can read files and may have forgotten where they are. */
  folder?: string;
  ending: StepEnding;
}

const HOW_TO_CALL: Record<Audience, (run: string) => string> = {
  gateway: (run) => `Call its tools through call_tool, with run: "${run}":`,
  hook: (run) => `Its tools (for those behind tare's gateway, use call_tool with run: "${run}"):`,
  conversation: () => 'Its tools, which call_tool reaches where they are not listed:',
};

const paragraph = (text: string) => (text.endsWith('\n') ? `${text}\n` : `${text}\n\n`);

/** All that the model is told at a step. */
export function stepText(run: Run, parts: StepParts, audience: Audience): string {
  const { skeleton, wording, signatures, direct = [], folder, ending } = parts;
  const place = `${run.steps.indexOf(currentStep(run)) + 1} of ${run.steps.length}`;
  const paragraphs = [
    skeleton?.trim() ? skeleton : '',
    // A split skill tells its reader to open each step's file.
    skeleton?.includes('steps/') ? 'You need not open the step files: each is given to you in its turn.' : '',
    `Flow "${run.flow}", run ${run.id}, is at step "${run.step}" (${place}):`,
    wording,
    folder ? `The skill's folder, where its paths start, is ${folder}` : '',
    signatures.length > 0 ? [HOW_TO_CALL[audience](run.id), ...signatures].join('\n') : '',
    direct.length > 0 ? `Of the tools that you call directly, this step admits ${direct.join(', ')}.` : '',
  ];
  return paragraphs.filter(Boolean).map(paragraph).join('') + nextMove(run, ending, audience);
}

export const endText = ({ flow, id, status }: Run): string =>
  `Run ${id} of flow "${flow}" ${status === 'done' ? 'is complete' : 'was aborted'}. None of its steps applies now.`;
