// Sets the globals up and starts the program.
import { guestConsole, show } from './console.ts';
import { answer, reportUnseenFailures, request, timers } from './requests.ts';
import { isToolPath, toolAt } from './tools.ts';
import { allowBigIntInJson, encodeAwaited } from './values.ts';

const tools = toolAt([]);
const readResult = (stored?: { handle?: unknown }) => request('read', String(stored?.handle ?? stored));

allowBigIntInJson();
Object.assign(globalThis, { console: guestConsole, tools, readResult, ...timers });

const DESTRUCTURES_ITS_ARGUMENT = /^[^(]*\(\s*\{/;

/** A program that gives a function, such as `async ({ tools }) => ...`, means it to be called. */
function resultOf(returned: unknown): unknown {
  if (isToolPath(returned)) return String(returned);
  if (typeof returned !== 'function') return returned;
  return returned(DESTRUCTURES_ITS_ARGUMENT.test(String(returned)) ? globalThis : tools);
}

const fail = (error: unknown) => host.threw(show(error), String(Object(error).stack));

program()
  .then(resultOf)
  .then((value) => encodeAwaited(value))
  .then((json) => {
    reportUnseenFailures();
    host.returned(json);
  })
  .catch(fail);

/** The worker calls this with the answer to each request. */
export function deliver(index: number, text: string, failed: boolean): void {
  try {
    answer(index, text, failed);
  } catch (error) {
    fail(error);
  }
}
