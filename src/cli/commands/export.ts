import { exportRole } from '../../features/setup/export.ts';
import { printable } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { trustedConfig } from '../config-access.ts';
import { type ConfigFlags, commandNamed, withConfigFlags } from '../flags.ts';
import { printData, printJson, warn } from '../output.ts';

interface Flags extends ConfigFlags {
  host: string;
  role: string;
  subagent?: boolean;
  json?: boolean;
}

const parser = () =>
  withConfigFlags(
    commandNamed('export')
      .requiredOption('--host <id>', 'claude-code, codex, opencode or gemini-cli')
      .requiredOption('--role <name>', 'a role of tare.yaml')
      .option('--subagent', "print a Claude Code subagent that has the role's tools, in place of permissions")
      .option('--json', 'print one JSON object, with the text and the file that it is for'),
  );

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const config = await trustedConfig(flags);
  const exported = await exportRole({ ...flags, config, env: process.env, consent: consentAtTerminal });
  const { file, text, findings } = exported;
  if (flags.json) printJson(exported);
  else {
    printData(text);
    for (const { message, path } of findings) warn(printable(path ? `${message} (${path})` : message));
    warn(printable(`${flags.subagent ? 'save this as' : 'merge this into'} ${file}`));
  }
  return findings.some(({ severity }) => severity === 'error') ? 1 : 0;
}
