import { formatCount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { exportRole } from '../../features/setup/export.ts';
import { hostsWith } from '../../hosts/registry.ts';
import { mayUseServer } from '../../policy/access.ts';
import { plural, printable } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { localCaller, trustedConfig } from '../config-access.ts';
import { type ConfigFlags, commandNamed, withConfigFlags } from '../flags.ts';
import { liveCatalogs } from '../live-catalogs.ts';
import { print, printData, printJson, warn } from '../output.ts';

interface Flags extends ConfigFlags {
  host?: string;
  role?: string;
  skill?: string;
  subagent?: boolean;
  json?: boolean;
}

const parser = () =>
  withConfigFlags(
    commandNamed('export')
      .option('--host <id>', `print the role as this host's allowlist: ${hostsWith('loadHeadless').join(', ')}`)
      .option('--skill <dir>', 'write the role, or all tools, as a skill in this folder')
      .option('--role <name>', 'a role of tare.yaml')
      .option('--subagent', "print a Claude Code subagent that has the role's tools, in place of permissions")
      .option('--json', 'print one JSON object, with the text and the file that it is for'),
  );

async function writeSkill(folder: string, flags: Flags): Promise<number> {
  const config = await trustedConfig(flags);
  const caller = localCaller(config, flags);
  const { catalogs, failures } = await liveCatalogs(config, flags);
  // An export without a server would drop its references.
  const [failure] = [...failures].filter(([server]) => mayUseServer(config, caller, server));
  if (failure) throw new TareError('server-failed', printable(failure.join(': ')));
  const { exportSkill } = await import('../../features/setup/export-skill.ts');
  const skill = await exportSkill(folder, config, caller, catalogs, process.env);
  const [definitions, summary, skeleton] = Object.values(skill.tokens).map(formatCount);
  if (flags.json) printJson(skill);
  else
    print([
      printable(`Wrote ${plural(skill.tools, 'tool')} into ${folder}, in ${plural(skill.files.length, 'file')}.`),
      `As definitions they take ${definitions} tokens on every turn, unless the host defers them.`,
      `As a skill they take ${summary} on every turn and ${skeleton} once it is loaded, and then each reference that is read.`,
      'Read its description, by which a model loads it. What you write outside the marks stays through the next export.',
    ]);
  return 0;
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const { host, role, skill } = flags;
  if (skill !== undefined && host === undefined) return writeSkill(skill, flags);
  if (host === undefined || role === undefined || skill !== undefined)
    throw new TareError('usage', 'give --host with --role, or else --skill.');
  const config = await trustedConfig(flags);
  const exported = await exportRole({ ...flags, host, role, config, env: process.env, consent: consentAtTerminal });
  const { file, text, findings } = exported;
  if (flags.json) printJson(exported);
  else {
    printData(text);
    for (const { message, path } of findings) warn(printable(path ? `${message} (${path})` : message));
    warn(printable(`${flags.subagent ? 'save this as' : 'merge this into'} ${file}`));
  }
  return findings.some(({ severity }) => severity === 'error') ? 1 : 0;
}
