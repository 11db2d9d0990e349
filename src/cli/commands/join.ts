import { plural, printable } from '../../render/terminal.ts';
import { joinSkill } from '../../skills/split/write.ts';
import { commandNamed } from '../flags.ts';
import { print, warn } from '../output.ts';

export async function run(argv: string[]): Promise<number> {
  const command = commandNamed('join')
    .argument('<dir>', "a split skill's folder, its SKILL.md, or a memory file")
    .option('--write', 'put the whole text back in the file, and remove its parts')
    .parse(argv, { from: 'user' });
  const { write } = command.opts<{ write?: boolean }>();
  const { path, bytes, parts } = joinSkill(command.args[0] ?? '.', { write });
  if (parts.length === 0) warn(`${printable(path)} is not split.`);
  if (!write) process.stdout.write(bytes);
  else if (parts.length > 0) print(`Joined ${plural(parts.length, 'part')} into ${printable(path)}.`);
  return 0;
}
