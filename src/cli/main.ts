#!/usr/bin/env node
import { statSync } from 'node:fs';
import { messageOf, systemCode, TareError } from '../core/errors.ts';
import { COMMANDS, type CommandModule, isCommand } from './command-list.ts';

const load = (name: string): Promise<CommandModule> => import(new URL(`commands/${name}.js`, import.meta.url).href);

async function dispatch(argv: string[]): Promise<number> {
  const [first = '', second = ''] = argv;
  // A shell may still stand in a project that is gone.
  if (first === 'undo' && statSync('.').nlink === 0) process.chdir('/');
  if (isCommand(first)) return (await load(first)).run(argv.slice(1));
  if (first === 'help' && isCommand(second)) return (await load(second)).run(['--help']);
  const { answerTopLevel } = await import('./top-level.ts');
  return answerTopLevel(first, COMMANDS) ?? (await load('audit')).run(argv, true);
}

async function report(error: unknown): Promise<number> {
  // Commander has printed its own message by now.
  if (systemCode(error)?.startsWith('commander.')) return systemCode(error) === 'commander.helpDisplayed' ? 0 : 2;
  const known = error instanceof TareError;
  const trace = process.env.TARE_DEBUG && error instanceof Error ? `\n${error.stack}` : '';
  const hint = known || trace ? '' : ' (TARE_DEBUG=1 shows where)';
  (await import('./output.ts')).warn(`${messageOf(error)}${hint}${trace}`);
  return known && ['refused', 'server-failed', 'store-failed', 'log-failed', 'conflict'].includes(error.code) ? 1 : 2;
}

// A reader that has gone, as in `tare audit | head`, is no fault. A hook mostly prints nothing, and has no time to open streams.
for (const stream of process.argv[2] === 'hook' ? [] : [process.stdout, process.stderr]) {
  stream.on('error', async (error) => {
    if (systemCode(error) !== 'EPIPE' && stream === process.stdout) process.exitCode = await report(error);
  });
}

const code = await dispatch(process.argv.slice(2)).catch(report);
process.exitCode ||= code;
