import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { isObject, type Json } from '../../core/json.ts';
import type { HostCall } from './events.ts';
import type { ShellCommand } from './shell.ts';

/** What an agent may read but not change. Paths are real. */
export interface Guarded {
  config?: string;
  /** Whether the config was found by search, so that a new tare.yaml below it would take its place. */
  searched: boolean;
  /** Files, and folders with all that is in them. */
  state: readonly string[];
}

/** A call with its command line split, and the folder that its paths start from. */
export interface PlacedCall extends HostCall {
  cwd: string;
  commands: readonly ShellCommand[];
}

/** A path with its links followed as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    // No file system takes a longer path, and an inline script may be one word of any length.
    return dirname(path) === path || path.length > 4096 ? path : join(realPath(dirname(path)), basename(path));
  }
}

export const isWithin = (path: string, folder: string) => path === folder || path.startsWith(folder + sep);

const LOOKERS = new Set(
  'cat bat head tail less more nl wc ls stat file diff cmp grep rg jq cut echo printf test [ cd pwd true'.split(' '),
);
const GIT_LOOKERS = new Set(['status', 'diff', 'log', 'show', 'blame', 'add', 'commit', 'grep', 'ls-files']);
const FOR_PEOPLE =
  /(?:^|[\s/\\;&|(`'"])tare(?:\.js|\.cmd|@\S+)?['"]?\s+(approve|undo|init(?!.{0,200}--dry-run)|flow\s(?:.{0,200}\s)?abort)(?![\w-])(?!\s+(?:--help|-h)\b)/;

/** Whether a command leaves the files that it names as they are. */
function onlyLooks({ program, args }: ShellCommand): boolean {
  if (args.some((arg) => arg.includes('$(') && !arg.startsWith('$(cat '))) return false;
  if (program === 'git') return GIT_LOOKERS.has(args[0] ?? '');
  if (program === 'sed') return !args.some((arg) => /^-[a-z]*i|^--in-place/i.test(arg));
  if (program === 'find') return !args.some((arg) => /^-(?:delete|exec|ok|fprint)/.test(arg));
  return LOOKERS.has(program);
}

const runsTare = ({ program, args }: ShellCommand) =>
  [program, ...(/^(?:node|npx|pnpm|bunx)$/.test(program) ? args.slice(0, 2) : [])].some((word) =>
    /(?:^|[\\/])tare(?:\.js|\.cmd)?$/.test(word),
  );

const PATH_KEY = /(?:path|file|filename|source|destination|target|dir|directory)s?$/i;
const READING_TOOL =
  /(?:^|__|\.)(?:read|get|list|search|find|view|show|stat|directory_tree)[a-z_-]*$|call_readonly_tool$/i;

/** The paths among the arguments of an MCP tool, called directly or through `call_tool`. */
function pathsIn(value: Json | undefined, key = ''): string[] {
  if (typeof value === 'string') return PATH_KEY.test(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, key));
  return isObject(value) ? Object.entries(value).flatMap(([name, item]) => pathsIn(item, name)) : [];
}

function operandsChanged(command: ShellCommand): string[] {
  const { program, args } = command;
  if (onlyLooks(command) || runsTare(command)) return [];
  const [source = '', target = '', ...more] = args;
  // A plain copy changes its target, which may be a folder.
  const copies = program === 'cp' && target !== '' && more.length === 0 && !source.startsWith('-');
  return copies ? [target, join(target, basename(source))] : args;
}

function filesChanged({ name, args, reads, files, cwd, commands }: PlacedCall): string[] {
  const target = name.endsWith('__call_tool') ? String(args.name) : name;
  const named = name.startsWith('mcp__') && !READING_TOOL.test(target) ? pathsIn(args) : [];
  return [
    ...(reads ? [] : [...files, ...named]).map((file) => resolve(cwd, file)),
    ...commands.flatMap((command) => {
      // An inline script names its files between quotes, and an option after `=`.
      const words = operandsChanged(command).flatMap((arg) => [
        arg,
        ...arg.split(/[\s'"`=(),;<>]+/).filter((w) => /[./]/.test(w)),
      ]);
      return [...new Set([...command.outputs, ...words])].map((word) => resolve(command.cwd, word));
    }),
  ];
}

/** Why an agent may not make a call whatever the config says, or undefined where it may. */
export function guardRefusal(call: PlacedCall, { config, searched, state }: Guarded): string | undefined {
  // What is only printed may yet be piped into a shell.
  const piped = call.commands.some(({ program }) => /^(?:(?:ba|z|da)?sh|xargs)$/.test(program));
  const spoken = call.commands
    .filter((one) => piped || !onlyLooks(one))
    .map((one) => [one.program, ...one.args].join(' '));
  const command = spoken.map((line) => FOR_PEOPLE.exec(line)?.[1]).find(Boolean);
  if (command) {
    const name = command.startsWith('flow') ? 'flow abort' : command;
    return `\`tare ${name}\` is for a person at a terminal, not for an agent. Ask the user to run it.`;
  }
  const shadows = (path: string) =>
    searched && config && basename(path) === 'tare.yaml' && isWithin(path, dirname(config));
  for (const path of filesChanged(call).map(realPath)) {
    const kind = path === config || shadows(path) ? 'config' : state.some((place) => isWithin(path, place)) && 'state';
    if (kind) return `${path} is tare's ${kind}, which an agent may read but not change. Tell the user what to change.`;
  }
  return undefined;
}

const MENDERS = new Set(['sed', 'tee', 'cp', 'mv', 'rm', 'perl', 'patch']);

/** Whether a call does nothing but read or change one file. */
export function readsOrMends(call: PlacedCall, config: string): boolean {
  const isConfig = (file: string, cwd: string) => realPath(resolve(cwd, file)) === config;
  if (call.commands.length === 0) return call.files.length > 0 && call.files.every((file) => isConfig(file, call.cwd));
  const names = ({ args, outputs, cwd }: ShellCommand) => [...args, ...outputs].some((word) => isConfig(word, cwd));
  const lints = (command: ShellCommand) => runsTare(command) && command.args.includes('lint');
  const mends = ({ program, args }: ShellCommand) =>
    MENDERS.has(program) || (program === 'git' && ['checkout', 'restore'].includes(args[0] ?? ''));
  const staysOnIt = (command: ShellCommand) =>
    command.outputs.every((file) => file === '/dev/null' || isConfig(file, command.cwd)) &&
    (lints(command) || (onlyLooks(command) && command.args[0] !== 'commit') || (mends(command) && names(command)));
  return call.commands.every(staysOnIt) && call.commands.some((command) => names(command) || lints(command));
}

/** A file that no call may name. `init` has a host read it, to prove that the hook runs. */
export const PROOF = { file: 'tare-proof-of-refusal', refusal: 'tare refuses this call, to show that its hook runs.' };
