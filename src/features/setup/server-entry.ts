import { isAbsolute } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import type { HostInstaller } from '../../hosts/installer.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { HostServer, HostSetup, Placeholder, Template } from '../../hosts/setup.ts';
import { flagBefore, headerMayBeSecret, mayBeSecret, type SecretTest, variableMayBeSecret } from './withheld-values.ts';

/** A host's server as an entry of tare.yaml. */
export interface ServerTranslation {
  entry: JsonObject;
  /** What must stay in the host's file: secrets, and what only the host can fill in. The entry names them as variables. */
  held: Record<string, string>;
}

export interface Translating {
  installer: HostInstaller;
  setup: HostSetup;
  inheritsEnv: boolean;
  /** Whether tare.yaml lies in the folder that the host starts its servers in. */
  besideConfig: boolean;
  /** Variables that other values hold already. */
  taken: ReadonlySet<string>;
}

const START_FOLDER = '${TARE_CWD}';

const escaped = (text: string) => text.replace(/\$(?=\$?\{[A-Za-z_]\w*(?::-[^}]*)?\})/g, '$$$$');
const serializeDuration = (ms: number) => (ms % 60_000 === 0 ? `${ms / 60_000}m` : `${Math.ceil(ms / 1000)}s`);

/** A name with no character that ids or globs give a meaning to. */
export const plainName = (name: string): string => name.replace(/[.*!]/g, '_');

function createSpeller(server: HostServer, { setup, taken }: Translating) {
  const isSet = (name: string) => (server.variables?.[name] ?? setup.site.env[name]) !== undefined;
  const keepsUnset = hostNamed(setup.host).unsetVariable === 'literal';
  const held: Record<string, string> = {};

  function hold(written: string, label: string): string {
    const stem = `TARE_${server.name}_${label}`.replace(/[^A-Za-z\d]+/g, '_').toUpperCase();
    let name = stem;
    for (let n = 2; taken.has(name) || Object.hasOwn(held, name); n++) name = `${stem}_${n}`;
    held[name] = written;
    return `\${${name}}`;
  }

  function variable(
    { name, fallback, written }: Placeholder,
    label: string,
    isSecret: (text: string) => boolean,
  ): string {
    // tare refuses to start a server for a variable that is not set, where the hosts go on.
    if (fallback === undefined && isSet(name)) return `\${${name}}`;
    // Some pass it on as it is written, which only they can do.
    if (fallback === undefined) return keepsUnset ? hold(written, label) : `\${${name}:-}`;
    return mayBeSecret(fallback, name) || isSecret(fallback) ? hold(written, label) : `\${${name}:-${fallback}}`;
  }

  /** `label` names the variable where a part must be held; `owner` is the name that the value stands under. */
  const serialize = (template: Template, label: string, owner = label, isSecret: SecretTest = mayBeSecret): string =>
    template
      .map((part) => {
        if (typeof part === 'string') return isSecret(part, owner) ? hold(part, label) : escaped(part);
        const isPlain = part.kind === 'variable' && /^[A-Za-z_]\w*$/.test(part.name);
        return isPlain ? variable(part, label, (text) => isSecret(text, owner)) : hold(part.written, label);
      })
      .join('');

  const table = (values: Readonly<Record<string, Template>>, isSecret: SecretTest) =>
    Object.keys(values).length === 0
      ? undefined
      : Object.fromEntries(Object.entries(values).map(([key, value]) => [key, serialize(value, key, key, isSecret)]));

  return { held, serialize, table };
}

function startFolder(cwd: Template | undefined, spelled: string, besideConfig: boolean): string | undefined {
  const [first] = cwd ?? [];
  if (first === undefined) return besideConfig ? undefined : START_FOLDER;
  const isRelative = typeof first === 'string' && !isAbsolute(first) && !first.startsWith('~');
  return isRelative && !besideConfig ? `${START_FOLDER}/${spelled}` : spelled;
}

export function translateServer(server: HostServer, context: Translating): ServerTranslation {
  const { spec } = server;
  const { held, serialize, table } = createSpeller(server, context);
  const argument = (template: Template, i: number, all: readonly Template[]) =>
    serialize(template, `ARG_${i + 1}`, flagBefore(all[i - 1]?.join('')));
  const launch =
    spec.transport === 'stdio'
      ? {
          command: serialize(spec.command, 'COMMAND'),
          args: spec.args.length > 0 ? spec.args.map(argument) : undefined,
          env: table(spec.env, variableMayBeSecret),
          cwd: startFolder(spec.cwd, serialize(spec.cwd ?? [], 'CWD'), context.besideConfig),
          inheritEnv: context.inheritsEnv,
        }
      : {
          url: serialize(spec.url, 'URL'),
          transport: spec.transport === 'sse' ? 'sse' : undefined,
          headers: table(spec.headers, headerMayBeSecret),
        };
  const { call, start } = context.installer.timeoutsOf?.(server, context.setup) ?? {};
  const timeouts = { timeout: call && serializeDuration(call), startTimeout: start && serializeDuration(start) };
  return { entry: Object.fromEntries(Object.entries({ ...launch, ...timeouts }).filter(([, value]) => value)), held };
}

/** The variables that a text of tare.yaml names. */
export const variablesIn = (text: string): string[] =>
  [...text.matchAll(/(?<!\$)\$\{([A-Za-z_]\w*)/g)].flatMap(([, name]) => name ?? []);
