import { stringifyJson } from '../../core/json.ts';
import { errorResult, type ToolResult, textResult } from '../../core/tools.ts';
import type { ProgramEnd } from '../../sandbox/program.ts';
import type { Progress } from './bridge.ts';

const CALLS_SHOWN = 12;
const SHAPES_SHOWN = 3;
const MESSAGE_LENGTH = 3000;

/** The calls that have already run, so that a model does not make them again. The last ones matter most. */
export function callsSoFar(ran: readonly string[]): string[] {
  if (ran.length === 0) return [];
  const earlier = new Map<string, number>();
  for (const call of ran.slice(0, -CALLS_SHOWN)) {
    const kind = call.replace(/\(.*\)/s, '');
    earlier.set(kind, (earlier.get(kind) ?? 0) + 1);
  }
  const counted = [...earlier].map(([kind, count]) => `${kind}, ${count} earlier calls`);
  return ['Calls that had already run:', ...counted, ...ran.slice(-CALLS_SHOWN)];
}

const consoleOutput = (lines: readonly string[]) => (lines.length > 0 ? ['Console:', ...lines] : []);

/** Where a program went wrong by itself, it has mostly misjudged a result, or left out `tools.`. */
function hintsFor(message: string, { shapes }: Progress, servers: Iterable<string>): string[] {
  const [, missing] = /^ReferenceError: '(.+)' is not defined/.exec(message) ?? [];
  const server = [...servers].find((name) => missing && name.split('-').includes(missing));
  if (server) return [`A tool of that server is called as tools[${JSON.stringify(server)}].NAME(args).`];
  if (!/^(?:Type|Syntax)Error/.test(message)) return [];
  return [...shapes].slice(-SHAPES_SHOWN).map(([tool, shape]) => `${tool} gave ${shape}`);
}

/** What `run_code` answers for a program that has ended. */
export function programResult(
  end: Exclude<ProgramEnd, { status: 'suspended' }>,
  progress: Progress,
  servers: Iterable<string> = [],
): ToolResult {
  if (end.status === 'failed') {
    const { message, line } = end.error;
    const cause = `${message.slice(0, MESSAGE_LENGTH)}${line === undefined ? '' : ` (line ${line})`}`;
    const hints = hintsFor(message, progress, servers);
    const lines = [cause, ...hints, ...consoleOutput(end.console), ...callsSoFar(progress.ran)];
    return errorResult(lines.join('\n').toWellFormed());
  }
  const { value = 'The program returned nothing.' } = end;
  const result = textResult(typeof value === 'string' ? value.toWellFormed() : stringifyJson(value));
  if (end.console.length > 0)
    result.content.push({ type: 'text', text: consoleOutput(end.console).join('\n').toWellFormed() });
  return result;
}
