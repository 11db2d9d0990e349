// Has the installed host check the settings that tune wrote. It is shown those alone, in an empty home and project, so
// it can start none of the user's servers or hooks, and a fault that was there before is not laid on a change.

import { stripVTControlCharacters } from 'node:util';
import type { FileEdits } from '../../config/edit/edit.ts';
import { messageOf } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { withTemporaryFolder } from '../../core/temporary-folder.ts';
import { nested } from '../../hosts/measuring.ts';
import { measuringOf } from '../../hosts/probing.ts';
import { mergeDeep } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { runHost } from '../../hosts/run-host.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { versionOf } from '../../hosts/versions.ts';
import { stageHost } from '../audit/probe/measure-table.ts';
import { note } from '../setup/context.ts';

const CHECK_TIMEOUT_MS = 60_000;

interface Rejection {
  id: string;
  /** The host's own words. */
  reason: string;
}

interface Made {
  id: string;
  files?: readonly FileEdits[];
}

interface Written {
  id: string;
  settings: JsonObject;
}

/** What some edits put into a host's settings. A server's entry is left out, since a host may start what it finds there. */
function settingsOf(setup: HostSetup, files: readonly FileEdits[]): JsonObject {
  const locations = hostNamed(setup.host).locations(setup.site);
  const pieces = files.flatMap(({ path, edits }) => {
    const location = locations.find((each) => each.path === path);
    return edits.flatMap((edit): JsonObject[] => {
      if (!location || edit.keys[0] === location.serversAt?.[0]) return [];
      if (edit.op === 'set') return [nested(edit.keys, edit.value)];
      return edit.op === 'append' ? [nested(edit.keys, [edit.value])] : [];
    });
  });
  return pieces.reduce(mergeDeep, {});
}

/** The changes that the host rejects. None where it has no way to check, or fails with no settings at all. */
async function rejectedChanges(
  setup: HostSetup,
  changes: readonly Made[],
  stopping?: AbortSignal,
): Promise<Rejection[]> {
  const probing = await hostNamed(setup.host).loadProbing?.();
  const measuring = measuringOf(probing, versionOf(setup));
  const check = measuring?.check;
  const written = changes
    .map(({ id, files = [] }) => ({ id, settings: settingsOf(setup, files) }))
    .filter(({ settings }) => Object.keys(settings).length > 0);
  if (!probing || !measuring || !check || written.length === 0) return [];

  const complaintAbout = (some: readonly Written[]) =>
    withTemporaryFolder(async (folder) => {
      const settings = some.map((each) => each.settings).reduce(mergeDeep, {});
      const { dir, env } = stageHost(setup, measuring, { settings, env: check.env }, folder);
      const signal = AbortSignal.any([AbortSignal.timeout(CHECK_TIMEOUT_MS), ...(stopping ? [stopping] : [])]);
      const { code, stdout, stderr } = await runHost(probing.command, check.args, { cwd: dir, env, signal });
      // A run that was cut short has neither accepted nor rejected anything.
      if (signal.aborted) throw new Error('its check did not finish');
      const output = stripVTControlCharacters(`${stderr}\n${stdout}`).replaceAll(`${env.HOME}`, '~');
      const said = check.noise ? output.replace(check.noise, '') : output;
      const from = check.complaint ? said.search(check.complaint) : -1;
      const isRejected = check.complaint ? from >= 0 : code !== 0;
      // A crash prints a line of source before its error.
      const words = /^\w*Error: .*/m.exec(said)?.[0] ?? said.slice(Math.max(0, from));
      return isRejected ? words.trim().replace(/\s+/g, ' ').slice(0, 200) || 'it gives no reason' : undefined;
    });

  /** Halves a rejected set until single changes are left. Where both halves pass, the second gives way. */
  async function blame(some: readonly Written[], reason: string): Promise<Rejection[]> {
    if (some.length === 1) return some.map(({ id }) => ({ id, reason }));
    const halves = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)];
    const found: Rejection[] = [];
    for (const half of halves) {
      const own = await complaintAbout(half);
      if (own !== undefined) found.push(...(await blame(half, own)));
    }
    return found.length > 0 ? found : (halves[1] ?? []).map(({ id }) => ({ id, reason }));
  }

  const reason = await complaintAbout(written);
  return reason === undefined || (await complaintAbout([])) !== undefined ? [] : blame(written, reason);
}

/** The ids of the changes to take back, and what to tell the person. */
export async function checkConfig(setup: HostSetup, changes: readonly Made[], signal?: AbortSignal) {
  const { name } = hostNamed(setup.host);
  try {
    const found = await rejectedChanges(setup, changes, signal);
    const findings = found.map(({ id, reason }) =>
      note('change-rejected', `Took back ${id}, which ${name} rejects: ${reason}`, undefined, 'warn'),
    );
    return { rejected: found.map(({ id }) => id), findings };
  } catch (error) {
    const message = `${name} has not checked the new settings: ${messageOf(error)}. If it does not start, run \`tare undo\`.`;
    return { findings: [note('change-unchecked', message, undefined, 'warn')] };
  }
}
