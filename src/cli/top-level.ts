import { existsSync } from 'node:fs';
import { TareError } from '../core/errors.ts';
import { tareVersion } from '../core/locations.ts';
import { nearestNames } from '../core/nearest.ts';
import type { COMMANDS } from './command-list.ts';

function overview(commands: typeof COMMANDS): string {
  const lines = [
    'Usage: tare [COMMAND] [options]',
    '',
    "Weigh an agent's context, cut it, and hold it.",
    '`tare` shows the bill, `tare tune` lowers it, and `tare undo` takes that back.',
  ];
  let lastGroup = '';
  for (const [name, { group, summary }] of Object.entries(commands)) {
    if (group !== lastGroup) lines.push('', group);
    lastGroup = group;
    lines.push(`  ${name.padEnd(12)}${summary}`);
  }
  return [...lines, '', '`tare COMMAND --help` shows its options, and `tare --version` the version.'].join('\n');
}

/** Answers a first argument that is no command. Gives undefined where it is meant for `audit`. */
export function answerTopLevel(first: string, commands: typeof COMMANDS): number | undefined {
  if (['help', '--help', '-h'].includes(first)) process.stdout.write(`${overview(commands)}\n`);
  else if (['--version', '-V', '-v'].includes(first)) process.stdout.write(`${tareVersion()}\n`);
  else if (first === '' || first.startsWith('-') || existsSync(first)) return undefined;
  else {
    const [nearest] = nearestNames(first, Object.keys(commands));
    const next = nearest ? `Did you mean ${nearest}?` : '`tare --help` lists the commands.';
    throw new TareError('usage', `"${first}" is neither a command nor a folder. ${next}`);
  }
  return 0;
}
