import { existsSync } from 'node:fs';
import { findConfig } from '../../config/access/find.ts';
import type { Edit, FileEdits } from '../../config/edit/edit.ts';
import type { Config } from '../../config/load.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { Timeouts } from '../../hosts/installer.ts';
import type { HostServer } from '../../hosts/setup.ts';
import { argvOf, type Installed, sharedCommand } from '../../hosts/slots.ts';
import { fileOf, setUnder } from '../../hosts/tuning.ts';
import type { InitContext } from './context.ts';

/** Added to the servers' own time, so that the gateway's answer reaches the host before the host gives up. */
const MARGIN_MS = 20_000;

export function gatewayTimeouts(config: Config, ids: readonly string[]): Required<Timeouts> {
  const entries = ids.flatMap((id) => config.servers.get(id) ?? []);
  const start = Math.max(0, ...entries.map(({ startTimeout }) => startTimeout));
  return { start: start + MARGIN_MS, call: start + Math.max(0, ...entries.map(({ timeout }) => timeout)) + MARGIN_MS };
}

/** Adds to an entry what it lacks, and changes nothing that it has. */
export function additions(keys: readonly string[], existing: Json | undefined, wanted: Json): Edit[] {
  if (existing === undefined) return [{ op: 'set', keys, value: wanted }];
  if (Array.isArray(wanted)) return wanted.map((value) => ({ op: 'append', keys, value }));
  if (!isObject(wanted) || !isObject(existing)) return [];
  return Object.entries(wanted).flatMap(([key, value = null]) => additions([...keys, key], existing[key], value));
}

/** Points an entry at this install and this project, where it names an install that is gone or another folder's config. */
export function repointed({ installer, tare, shared, setup }: InitContext, installed: Installed): FileEdits[] {
  const { server, config, formerConfig, role } = installed;
  const [node = '', script = '', ...args] = argvOf(server);
  const toShare = shared && server.scope === 'project' && findConfig(setup.site.dir) === config;
  if (installed.shared || (!toShare && existsSync(node) && existsSync(script) && !formerConfig)) return [];
  const own = [...tare, ...args.map((arg) => (arg === formerConfig ? config : arg))];
  const command = installer.command(toShare ? sharedCommand(role) : own);
  return [setUnder(fileOf(server), server.keys, command)];
}

/** Switches a server's own entry off where the host has a switch, and else removes it. */
export function retired({ installer, setup }: InitContext, server: HostServer): FileEdits {
  const { path, format, keys } = server;
  const disabled = installer.disabled?.(server, setup);
  return disabled ? setUnder(fileOf(server), keys, disabled) : { path, format, edits: [{ op: 'remove', keys }] };
}

/** The names of the variables that an entry gives its program. */
export const variablesOf = (server: HostServer | undefined): string[] =>
  server?.spec.transport === 'stdio' ? Object.keys(server.spec.env) : [];
