import { TareError } from '../../core/errors.ts';
import { commandNamed } from '../flags.ts';
import { readInput } from '../input.ts';
import { type InvokeFlags, invokeOnce, withInvokeFlags } from '../invoke.ts';

export async function run(argv: string[]): Promise<number> {
  const command = withInvokeFlags(commandNamed('run'))
    .argument('<file>', 'TypeScript or JavaScript: the body of an async function. - reads stdin')
    .addHelpText('after', `\nExample:\n  echo 'return (await tools.memory.read_graph()).entities.length' | tare run -`)
    .parse(argv, { from: 'user' });
  const [path = ''] = command.args;
  const code = await readInput(path);
  if (code.trim() === '') throw new TareError('bad-input', 'holds no program', { path });
  return invokeOnce('run_code', { code }, command.opts<InvokeFlags>());
}
