import { TareError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { commandNamed } from '../flags.ts';
import { readInput } from '../input.ts';
import { type InvokeFlags, invokeOnce, withInvokeFlags } from '../invoke.ts';

export async function run(argv: string[]): Promise<number> {
  const command = withInvokeFlags(commandNamed('call'))
    .argument('<id>', 'the tool, as server.tool')
    .argument('[json]', 'its arguments as a JSON object; @FILE reads them from a file, and - from stdin')
    .addHelpText('after', `\nExample:\n  tare call files.list_directory '{"path": "."}'`)
    .parse(argv, { from: 'user' });
  const [id = '', given = '{}'] = command.args;
  const file = given === '-' ? given : given.startsWith('@') ? given.slice(1) : undefined;
  const args = parseJsonFile(file === undefined ? given : await readInput(file), file ?? 'the arguments');
  if (!isObject(args)) throw new TareError('usage', 'the arguments must be one JSON object, such as {"path": "."}');
  return invokeOnce(id, args, command.opts<InvokeFlags>());
}
