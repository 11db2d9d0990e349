import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { stringifyJson } from '../../core/json.ts';
import { openReader } from '../../hosts/reading/reader.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { argvOf, installedGateways } from '../../hosts/slots.ts';
import type { BillFinding } from './bill.ts';

/** A word of a command line in JSON: in single quotes, in escaped double quotes, or bare. */
const WORD = String.raw`(?:'([^']+)'|\\"(.+?)\\"|([^\s"']+))`;
const HOOK_COMMAND = new RegExp(`"(?:& )?${WORD} ${WORD} hook --host `, 'g');

const HOOK_WITH_ARGS = /"command":"([^"]+)","args":\["([^"]+)","hook","--host"/g;

const isGone = (path: string) => isAbsolute(path) && !existsSync(path);

/** The entries and hooks that init wrote, and that name an install of Node or tare which is no longer there. */
export async function movedInstalls(setup: HostSetup): Promise<BillFinding[]> {
  const host = hostNamed(setup.host);
  const moved = (what: string, gone: string, path: string, line?: number): BillFinding => ({
    rule: 'install-moved',
    severity: 'warn',
    path,
    line,
    message: `${what} cannot start, since ${gone} is gone.`,
    fix: `Run \`tare init --host ${host.id}\` to mend it.`,
  });
  const entries = installedGateways(setup).flatMap(({ server }) => {
    const gone = argvOf(server).slice(0, 2).find(isGone);
    return gone ? moved(`The entry ${server.name}`, gone, server.path, server.line) : [];
  });
  const { hooks } = (await host.loadInstaller?.()) ?? {};
  const paths = new Set(hooks ? [hooks.file(setup, 'user'), hooks.file(setup, 'project')] : []);
  const ofHooks = [...paths].flatMap((path) => {
    const file = openReader(setup.site, []).config({ path, scope: 'user', format: 'json' });
    const hooks = stringifyJson(file?.value.hooks ?? {});
    const commands = [...hooks.matchAll(HOOK_COMMAND), ...hooks.matchAll(HOOK_WITH_ARGS)];
    const gone = commands.flatMap(([, ...words]) => words.flatMap((word) => word?.replaceAll('\\\\', '\\') ?? []));
    const first = gone.find(isGone);
    return first ? moved("tare's hook", first, path) : [];
  });
  return [...entries, ...ofHooks];
}

/** Where the host would not run tare's hooks, so that no rule or flow holds on its own tools. */
export function hooksOffFinding(setup: HostSetup, scope: 'user' | 'project'): BillFinding | undefined {
  const host = hostNamed(setup.host);
  const off = host.hooksOff?.(setup, scope);
  if (!off) return undefined;
  const { path, line, reason, fix } = off;
  const message = `${host.name} does not run tare's hooks, since ${reason}. No rule or flow holds on its own tools.`;
  return { rule: 'hooks-off', severity: 'error', path, line, message, fix };
}
