// What tare installed in a host and does not work: it names an install that is gone, or the host runs no hooks.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type OwnCommand, ownCommands } from '../../hosts/own-commands.ts';
import { firstOfEach } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { argvOf, installedGateways } from '../../hosts/slots.ts';
import type { BillFinding } from './bill.ts';

const isGone = (path: string) => isAbsolute(path) && !existsSync(path);

export const hasMoved = ({ install }: OwnCommand): boolean => install.some(isGone);

/** Where the host would not run tare's hooks, so that no rule or flow holds on its own tools. */
export function hooksOffFinding(setup: HostSetup, scope: 'user' | 'project'): BillFinding | undefined {
  const host = hostNamed(setup.host);
  const off = host.hooksOff?.(setup, scope);
  if (!off) return undefined;
  const { path, line, reason, fix } = off;
  const message = `${host.name} does not run tare's hooks, since ${reason}. No rule or flow holds on its own tools.`;
  return { rule: 'hooks-off', severity: 'error', path, line, message, fix };
}

export async function brokenInstalls(setup: HostSetup): Promise<BillFinding[]> {
  const host = hostNamed(setup.host);
  const commands = ownCommands(setup, await host.loadInstaller?.());
  const moved = (what: string, install: string[], path: string, line?: number): BillFinding[] => {
    const gone = install.find(isGone);
    if (gone === undefined) return [];
    const message = `${what} cannot start, since ${gone} is gone.`;
    const fix = `Run \`tare init --host ${host.id}\` to mend it.`;
    return [{ rule: 'install-moved', severity: 'warn', path, line, message, fix }];
  };
  const off = commands
    .filter(({ kind }) => kind === 'hook')
    .map(({ scope }) => hooksOffFinding(setup, scope))
    .find(Boolean);
  const findings = [
    ...installedGateways(setup).flatMap(({ server }) =>
      moved(`The entry ${server.name}`, argvOf(server).slice(0, 2), server.path, server.line),
    ),
    ...commands.flatMap(({ kind, install, path }) => moved(`tare's ${kind}`, install, path)),
    ...(off ? [{ ...off, severity: 'warn' as const }] : []),
  ];
  return firstOfEach(findings, ({ path, message }) => `${path} ${message}`);
}
