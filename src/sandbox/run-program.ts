import { limitConcurrency } from '../core/concurrency.ts';
import { Execution } from './execution.ts';
import { type Program, type ProgramEnd, SANDBOX_LIMITS } from './program.ts';
import { toFunctionBody } from './source.ts';

const inTurn = limitConcurrency(SANDBOX_LIMITS.programs);

/** Runs TypeScript or JavaScript in QuickJS on a worker thread. `answer` is its only way to anything outside. */
export async function runProgram(program: Program): Promise<ProgramEnd> {
  const compiled = await toFunctionBody(program.code);
  if ('error' in compiled) return { status: 'failed', error: compiled.error, console: [] };
  return inTurn(async () =>
    program.signal?.aborted
      ? { status: 'failed', error: { message: 'The program was cancelled' }, console: [] }
      : new Execution(compiled.body, program).ended,
  );
}
