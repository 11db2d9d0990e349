import { definitionTokens } from '../../catalog/definitions.ts';
import { readSavedTools } from '../../catalog/saved.ts';
import { leanTool } from '../../catalog/schema/lean.ts';
import { formatCount, sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile, writeFileAtomic } from '../../core/files.ts';
import { stringifyJson } from '../../core/json.ts';
import type { ServerCatalog, ToolDefinition } from '../../core/tools.ts';
import { exportRole } from '../../features/setup/export.ts';
import { hostsWith } from '../../hosts/registry.ts';
import { mayUseServer } from '../../policy/access.ts';
import { plural, printable } from '../../render/terminal.ts';
import { loadCounter } from '../../tokens/counter.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { localCaller, trustedConfig } from '../config-access.ts';
import { type ConfigFlags, commandNamed, withConfigFlags } from '../flags.ts';
import { liveCatalogs } from '../live-catalogs.ts';
import { print, printData, printJson, warn } from '../output.ts';
import { mayReplace } from '../own-files.ts';

interface Flags extends ConfigFlags {
  host?: string;
  role?: string;
  skill?: string;
  tools?: string;
  from?: string;
  server?: string;
  subagent?: boolean;
  json?: boolean;
}

const parser = () =>
  withConfigFlags(
    commandNamed('export')
      .option('--host <id>', `print the role as this host's allowlist: ${hostsWith('loadHeadless').join(', ')}`)
      .option('--skill <dir>', 'write the role, or all tools, as a skill in this folder')
      .option('--tools <file>', "write one server's tools in their smallest equivalent form")
      .option('--from <file>', "with --tools, take these saved tools and not those of the config's server")
      .option('--server <name>', 'with --tools, which one of several servers')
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
      ...(skill.portable
        ? []
        : [
            'Its config lies outside the project. To use the skill on other machines, move the config in and export again.',
          ]),
    ]);
  return 0;
}

async function serverToExport(flags: Flags): Promise<ServerCatalog> {
  const { from, server } = flags;
  const saved = from === undefined ? undefined : readSavedTools(from);
  const [unreadable] = saved?.findings ?? [];
  if (unreadable) throw new TareError('bad-input', printable(unreadable.message), { path: from });
  const { catalogs, failures } = saved
    ? { ...saved, failures: new Map<string, string>() }
    : await liveCatalogs(await trustedConfig(flags), { ...flags, refresh: true });
  const names = [...catalogs.map((catalog) => catalog.server), ...failures.keys()];
  const name = server ?? (names.length === 1 ? names[0] : undefined);
  const catalog = catalogs.find((each) => each.server === name);
  const failure = name && failures.get(name);
  if (failure) throw new TareError('server-failed', printable(`${name}: ${failure}`));
  if (catalog) return catalog;
  const next = names.length > 0 ? `Name one with --server: ${names.join(', ')}.` : 'There is none.';
  throw new TareError('usage', printable(`--tools writes the tools of one server. ${next}`));
}

async function writeTools(path: string, flags: Flags): Promise<number> {
  const holdsOnlyTools = () =>
    Object.keys(JSON.parse(readTextFile(path).text)).join() === 'tools' && readSavedTools(path).findings.length === 0;
  mayReplace(path, '--tools', 'a list of tools alone', holdsOnlyTools);
  const { tools } = await serverToExport(flags);
  const lean = tools.map(leanTool);
  writeFileAtomic(path, `${stringifyJson({ tools: lean }, 2)}\n`);
  const counter = await loadCounter();
  const tokensOf = (some: readonly ToolDefinition[]) => sumBy(some, (tool) => definitionTokens(tool, counter));
  const [before, after] = [tokensOf(tools), tokensOf(lean)];
  if (flags.json) printJson({ path, tools: lean.length, tokenizer: counter.name, tokens: { before, after } });
  else
    print([
      printable(
        `Wrote ${plural(lean.length, 'tool')} to ${path}: ${formatCount(after)} tokens for ${formatCount(before)} (${counter.name}), with nothing lost.`,
      ),
      'A server on the official TypeScript SDK lists them so after `withLeanTools(server)`, from the package tare.',
    ]);
  return 0;
}

export async function run(argv: string[]): Promise<number> {
  const flags = parser().parse(argv, { from: 'user' }).opts<Flags>();
  const { host, role, skill } = flags;
  if (flags.tools !== undefined && (host ?? role ?? skill) === undefined) return writeTools(flags.tools, flags);
  if ((flags.tools ?? flags.from ?? flags.server) !== undefined)
    throw new TareError(
      'usage',
      '--from and --server go with --tools, and it goes with none of --host, --role and --skill.',
    );
  if (skill !== undefined && host === undefined) return writeSkill(skill, flags);
  if (host === undefined || role === undefined || skill !== undefined)
    throw new TareError('usage', 'give --host with --role, or else --skill or --tools.');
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
