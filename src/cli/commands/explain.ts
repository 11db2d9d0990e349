import { findConfig } from '../../config/access/find.ts';
import { explain } from '../../features/usage/explain.ts';
import { explanationLines } from '../../features/usage/terminal/explanation.ts';
import { commandNamed, repeated } from '../flags.ts';
import { paint, print, printJson, terminalColumns, warn } from '../output.ts';
import { writeReport } from '../own-files.ts';
import { setEngineForReplay } from '../usage/engine.ts';
import { hostsFlag } from '../usage/flags.ts';

interface Flags {
  host?: string[];
  turns?: string[];
  config?: string;
  json?: boolean;
  html?: string;
}

const parser = () =>
  commandNamed('explain')
    .argument('[id]', "the start of a conversation's id, with #N for one task (default: the dearest of the last week)")
    .option('--host <id>', 'read only this host (repeatable)', hostsFlag)
    .option('--turns <file>', "your own loop's turn records, in place of the transcripts (repeatable)", repeated)
    .option('--config <file>', 'the config whose prices hold (default: the nearest tare.yaml upward)')
    .option('--json', 'print one JSON object')
    .option('--html <file>', 'also write a page that works offline');

export async function run(argv: string[]): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const { host, turns, config: path = findConfig('.'), json, html } = command.opts<Flags>();
  const config = path === undefined ? undefined : (await import('../../config/load.ts')).loadConfig(path);
  setEngineForReplay();
  const explanation = await explain({ id: command.args[0], env: process.env, hosts: host, turns, config, warn });
  if (html !== undefined) {
    writeReport(html, (await import('../../features/usage/page/explanation.ts')).explanationPage(explanation));
  }
  if (json) printJson(explanation);
  else print(explanationLines(explanation, { paint, columns: terminalColumns(), more: '--json' }));
  return 0;
}
