// The shell commands that a step's text asks of the model.
import { resolve } from 'node:path';
import type { Digest } from './digest.ts';
import { isWithin, type PlacedCall, realPath } from './guard.ts';
import type { RunLink } from './sessions.ts';
import type { ShellCommand } from './shell.ts';

export interface SaidDone {
  step: string;
  choice?: string;
}

/** What `echo tare-done STEP [CHOICE]` says. */
export function stepSaidDone({ program, args }: ShellCommand): SaidDone | undefined {
  const [word, step, choice] = args.join(' ').split(' ');
  return program === 'echo' && word === 'tare-done' && step ? { step, choice } : undefined;
}

/**
 * Whether a command line only says that a step is done, or only prints files of a run's skill. A flow that gates the
 * whole shell must let these through, or its other steps could be neither ended nor, on Codex, read.
 */
export function isFlowMove(
  { shell = '', commands }: PlacedCall,
  { flows }: Digest,
  links: readonly RunLink[],
): boolean {
  const [command] = commands;
  if (!command || links.length === 0) return false;
  if (!/^(?:echo|cat) [^$`<>;&|()#\r\n]*$/.test(shell.trim())) return false;
  if (command.program === 'echo') return stepSaidDone(command) !== undefined;
  const folders = flows
    .filter(({ name }) => links.some(({ flow }) => flow === name))
    .map(({ folder }) => realPath(folder));
  const isOfSkill = (file: string) => folders.some((folder) => isWithin(realPath(resolve(command.cwd, file)), folder));
  return command.args.every((file) => file.endsWith('.md') && isOfSkill(file));
}
