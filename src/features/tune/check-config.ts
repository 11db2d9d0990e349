// Has the installed host check the settings that tune wrote. It is shown those alone, in an empty home and project, so
// it can start none of the user's servers or hooks, and a fault that was there before is not laid on a change.

import { stripVTControlCharacters } from 'node:util';
import type { FileEdits } from '../../config/edit/edit.ts';
import { messageOf } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { withTemporaryFolder } from '../../core/temporary-folder.ts';
import { type ConfigCheck, nested } from '../../hosts/measuring.ts';
import { measuringOf } from '../../hosts/probing.ts';
import { mergeDeep } from '../../hosts/reading/values.ts';
import { hostNamed } from '../../hosts/registry.ts';
import { type HostOutput, runHost } from '../../hosts/run-host.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { versionOf } from '../../hosts/versions.ts';
import { stageHost } from '../audit/probe/measure-table.ts';
import { warning } from '../setup/context.ts';

const CHECK_TIMEOUT_MS = 60_000;

/** What one change put into the host's settings. */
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

/** The host's own words against its settings. Undefined where it takes them. */
function complaintIn({ code, stdout, stderr }: HostOutput, { noise, complaint }: ConfigCheck): string | undefined {
  const output = stripVTControlCharacters(`${stderr}\n${stdout}`);
  const said = noise ? output.replace(noise, '') : output;
  if (complaint ? !complaint.test(said) : code === 0) return undefined;
  // A crash prints a line of source before its error.
  const words = /^\w*Error: .*/m.exec(said)?.[0] ?? said.slice(complaint ? said.search(complaint) : 0);
  return words.trim().replace(/\s+/g, ' ') || 'it gives no reason';
}

/** The changes that the host rejects, each with its reason. None where it has no way to check. */
async function rejectedChanges(setup: HostSetup, written: readonly Written[], stopping?: AbortSignal) {
  const probing = await hostNamed(setup.host).loadProbing?.();
  const measuring = measuringOf(probing, versionOf(setup));
  const check = measuring?.check;
  if (!probing || !measuring || !check || written.length === 0) return [];

  const complaintAbout = (some: readonly Written[]) =>
    withTemporaryFolder(async (folder) => {
      const settings = some.map((each) => each.settings).reduce(mergeDeep, {});
      const { dir, env } = stageHost(setup, measuring, { settings, env: check.env }, folder);
      const signal = AbortSignal.any([AbortSignal.timeout(CHECK_TIMEOUT_MS), ...(stopping ? [stopping] : [])]);
      const output = await runHost(probing.command, check.args, { cwd: dir, env, signal });
      // A run that was cut short has neither accepted nor rejected anything.
      if (signal.aborted || output.code === null) throw new Error('its check did not finish');
      return complaintIn(output, check)?.replaceAll(`${env.HOME}`, '~').slice(0, 200);
    });

  /** Halves a rejected set until single changes are left. Where both halves pass, the second gives way. */
  async function blame(some: readonly Written[], reason: string): Promise<{ id: string; reason: string }[]> {
    if (some.length === 1) return some.map(({ id }) => ({ id, reason }));
    const halves = [some.slice(0, some.length >> 1), some.slice(some.length >> 1)];
    const found = [];
    for (const half of halves) {
      const own = await complaintAbout(half);
      if (own !== undefined) found.push(...(await blame(half, own)));
    }
    return found.length > 0 ? found : (halves[1] ?? []).map(({ id }) => ({ id, reason }));
  }

  const reason = await complaintAbout(written);
  if (reason === undefined) return [];
  if ((await complaintAbout([])) !== undefined) throw new Error('its check fails even without them');
  return blame(written, reason);
}

/** The ids of the changes to take back, and what to tell the person. */
export async function checkConfig(
  setup: HostSetup,
  changes: readonly { id: string; files?: readonly FileEdits[] }[],
  signal?: AbortSignal,
) {
  const { name } = hostNamed(setup.host);
  const written = changes
    .map(({ id, files = [] }) => ({ id, settings: settingsOf(setup, files) }))
    .filter(({ settings }) => Object.keys(settings).length > 0);
  try {
    const found = await rejectedChanges(setup, written, signal);
    const findings = found.map(({ id, reason }) =>
      warning('change-rejected', `Took back ${id}, which ${name} rejects: ${reason}`),
    );
    return { rejected: found.map(({ id }) => id), findings };
  } catch (error) {
    const message = `${name} has not checked the new settings: ${messageOf(error)}. If it does not start, run \`tare undo\`.`;
    return { findings: [warning('change-unchecked', message)] };
  }
}
