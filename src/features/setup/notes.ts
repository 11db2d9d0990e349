import type { Finding } from '../../core/findings.ts';
import { type HostView, viewsOf } from './candidates.ts';
import { type InitContext, note, warning } from './context.ts';
import type { GatewayDraft } from './gateway.ts';

/** The hook matchers and lists of tools that name a moved tool, and would miss it under its new name. */
export function brokenNames(
  { host }: InitContext,
  { slot, moved, shownTools }: GatewayDraft,
  views: readonly HostView[],
): Finding[] {
  const listed = new Map(shownTools.listed.map(({ id, wireName }) => [id, wireName]));
  const renamed = moved.flatMap(({ id, server, catalog }) =>
    catalog.tools.map(({ name }) => ({
      was: host.toolName(server.name, name),
      is: host.toolName(slot.name, listed.get(`${id}.${name}`) ?? 'call_tool'),
    })),
  );
  const lists = moved.flatMap(({ server }) => viewsOf(server, views)).flatMap((view) => view.lists);
  return [...new Map(lists.map((list) => [list.path + list.what, list])).values()].flatMap(
    ({ what, path, matches }) => {
      const missed = renamed.find(({ was, is }) => matches(was) && !matches(is));
      return missed ? warning('tool-renamed', `${what} names ${missed.was}, which becomes ${missed.is}.`, path) : [];
    },
  );
}

/** What the user should know of a gateway, and could not see in the diff. */
export function notesOn(
  { installer, host, setup, tare, shared }: InitContext,
  { slot, installed, moved, config, settings, shownTools }: GatewayDraft,
): Finding[] {
  const { state, setBy } = setup.toolSearch;
  const onArrival = [
    slot.scope === 'project' &&
      (shared
        ? `The entry ${slot.name} takes \`tare\` from the PATH. In a new clone, \`tare trust\` lets it run.`
        : `The entry ${slot.name} names paths of this machine. --shared writes one that a team can commit.`),
    shownTools.own.has('search_tools') &&
      settings.embeddings === undefined &&
      'Its search goes by keywords. --embeddings default adds search by meaning, with a download of 23 MB and the package onnxruntime-web.',
    state === 'off' && `${host.name} has a tool search of its own, which is off: ${setBy?.reason}.`,
    /[\\/]_npx[\\/]/.test(tare[1]) &&
      "This tare lies in npx's cache, which npm may empty. Install it, and run init again if it goes.",
    ...(installer.notes?.(slot) ?? []),
  ];
  const anonymous = moved
    .filter(({ server: { spec } }) => spec.transport !== 'stdio' && Object.keys(spec.headers).length === 0)
    .map(
      ({ id }) =>
        `${id} listed its tools without a sign-in. If its calls need one, run \`tare login ${id} --config "${config}"\`.`,
    );
  return [...(installed ? [] : onArrival), ...anonymous].flatMap((message) =>
    message ? note('gateway-added', message) : [],
  );
}
