// The hooks, plugins and status lines in a host's files that start tare by the paths of one install.
import { dirname } from 'node:path';
import type { Edit, FileEdits } from '../config/edit/edit.ts';
import {
  asObject,
  asText,
  asTexts,
  isObject,
  type Json,
  type JsonObject,
  tryParseJson,
  valueAt,
} from '../core/json.ts';
import { programLine, shellWord } from '../core/text.ts';
import { inPowerShell } from './hooks/dialect.ts';
import { recallCommand } from './hooks/fresh-start-setup.ts';
import type { HostInstaller } from './installer.ts';
import { openReader } from './reading/reader.ts';
import { firstOfEach } from './reading/values.ts';
import type { ConfigFile, HostSetup } from './setup.ts';

export interface OwnCommand {
  kind: 'hook' | 'plugin' | 'status line' | 'permission';
  path: string;
  scope: 'user' | 'project';
  /** The paths of Node and of tare's script. */
  install: string[];
  /** The edits that make it start another install. */
  repoint(install: readonly string[]): FileEdits;
}

const WORD = String.raw`(?:'[^']*'|"[^"]*"|\\'|[^\s'"\\]|\\(?!'))+`;
const STARTS_TARE = new RegExp(`^(& )?(${WORD}) (${WORD})(?= hook --host | statusline$| recall(?::|$))`);

/** A word of a POSIX shell or of PowerShell, which doubles a quote within quotes. */
const unquoted = (word: string): string =>
  word.replace(/'((?:[^']|'')*)'|"([^"]*)"|\\(')/g, (_all, single?: string, double?: string, quote?: string) =>
    String(single?.replaceAll("''", "'") ?? double ?? quote),
  );

/** The install that an entry with a `command` starts, where that is tare's hook or status line. */
function installOf(entry: JsonObject): string[] | undefined {
  const command = asText(entry.command) ?? '';
  const [script = '', subcommand] = asTexts(entry.args);
  const install = subcommand === 'hook' ? [command, script] : STARTS_TARE.exec(command)?.slice(2).map(unquoted);
  return install?.[1]?.endsWith('tare.js') ? install : undefined;
}

function withInstall(entry: JsonObject, install: readonly string[], platform: string): JsonObject {
  const [node = '', script = ''] = install;
  if (entry.args) return { ...entry, command: node, args: [script, ...asTexts(entry.args).slice(1)] };
  const command = String(entry.command);
  const start = (_all: string, callOperator?: string) => {
    if (callOperator) return String(inPowerShell(install).command);
    if (command.endsWith(' statusline')) return programLine(install, platform);
    return install.map((word) => shellWord(word, platform)).join(' ');
  };
  return { ...entry, command: command.replace(STARTS_TARE, start) };
}

function commandsIn({ path, format, scope, value }: ConfigFile, platform: string): OwnCommand[] {
  const found = (kind: OwnCommand['kind'], entry: Json | undefined, edits: (mended: JsonObject) => Edit[]) => {
    const install = installOf(asObject(entry));
    const repoint = (to: readonly string[]) => ({
      path,
      format,
      edits: edits(withInstall(asObject(entry), to, platform)),
    });
    return install ? [{ kind, path, scope: scope === 'user' ? scope : 'project', install, repoint } as const] : [];
  };
  const hooks = Object.entries(asObject(value.hooks)).flatMap(([event, groups]) =>
    [groups]
      .flat()
      .filter(isObject)
      .flatMap((group) => {
        const keys = ['hooks', event];
        // Some hosts have no groups, and list the entries themselves.
        const entries = Array.isArray(group.hooks) ? group.hooks : [group];
        return entries.flatMap((entry, i) =>
          found('hook', entry, (mended) => [
            { op: 'drop', keys, value: group },
            { op: 'append', keys, value: entry === group ? mended : { ...group, hooks: entries.with(i, mended) } },
          ]),
        );
      }),
  );
  const allow = ['permissions', 'allow'];
  const permissions = asTexts(valueAt(value, allow)).flatMap((rule) =>
    found('permission', { command: /^Bash\((.*)\)$/.exec(rule)?.[1] }, ({ command }) => [
      { op: 'drop', keys: allow, value: rule },
      { op: 'append', keys: allow, value: `Bash(${command})` },
    ]),
  );
  const statusLine = found('status line', value.statusLine, (value) => [{ op: 'set', keys: ['statusLine'], value }]);
  return [...statusLine, ...hooks, ...permissions];
}

/** Those beside the hooks' own file only save or preselect. */
function pluginsBeside(setup: HostSetup, hooks: HostInstaller['hooks'], scope: OwnCommand['scope']): OwnCommand[] {
  if (!hooks) return [];
  const hooksFile = hooks.file(setup, scope);
  const reader = openReader(setup.site, []);
  const mods = scope === 'user' ? (hooks.mods?.(setup) ?? []) : [];
  // One for a project's subfolders is found, and mended, with that project's own.
  const beside = () => reader.filesIn(dirname(hooksFile), '', 0).filter((path) => !path.endsWith('.subfolders.js'));
  const paths = hooks.plugin ? beside() : mods;
  return paths.flatMap((path): OwnCommand | [] => {
    const from = reader.text(path) ?? '';
    const [, written] = /^\/\/ Written by tare\b.*\r?\nconst COMMAND = (.*);/.exec(from) ?? [];
    if (written === undefined) return [];
    const command = asTexts(tryParseJson(written));
    const repoint = (install: readonly string[]): FileEdits => {
      const mended = [...install, ...command.slice(2)];
      const anew = command.includes('--preselect') ? undefined : hooks.plugin?.(mended, path !== hooksFile);
      const to = anew ?? from.replace(written, () => JSON.stringify(mended));
      return { path, format: 'text', edits: [], replacements: [{ from, to }] };
    };
    return { kind: path === hooksFile ? 'hook' : 'plugin', path, scope, install: command.slice(0, 2), repoint };
  });
}

/** The permission to recall, on a host that takes it as a file of tare's own. */
function recallPolicyOf(setup: HostSetup, hooks: HostInstaller['hooks']): OwnCommand[] {
  const path = hooks?.recallPolicy?.(setup);
  const from = (path && openReader(setup.site, []).text(path)) || '';
  const written = /^commandPrefix = (".*")/m.exec(from)?.[1];
  const install = written && installOf({ command: asText(tryParseJson(written)) });
  if (!path || !install) return [];
  const repoint = (mended: readonly string[]): FileEdits => {
    const to = from.replace(written, () => JSON.stringify(recallCommand(mended, setup)));
    return { path, format: 'text', edits: [], replacements: [{ from, to }] };
  };
  return [{ kind: 'permission', path, scope: 'user', install, repoint }];
}

export function ownCommands(setup: HostSetup, { hooks }: Pick<HostInstaller, 'hooks'> = {}): OwnCommand[] {
  const scopes = firstOfEach(['user', 'project'] as const, (scope) => hooks?.file(setup, scope) ?? '');
  const locations = scopes.flatMap((scope) =>
    hooks && !hooks.plugin ? { path: hooks.file(setup, scope), scope, format: 'json' as const } : [],
  );
  if (hooks?.freshStartFile) locations.push({ path: hooks.freshStartFile(setup), scope: 'user', format: 'json' });
  const files = firstOfEach([...setup.files, ...openReader(setup.site, locations).files], ({ path }) => path);
  return [
    ...files.filter(({ scope }) => scope !== 'managed').flatMap((file) => commandsIn(file, setup.site.platform)),
    ...scopes.flatMap((scope) => pluginsBeside(setup, hooks, scope)),
    ...recallPolicyOf(setup, hooks),
  ];
}
