import { join } from 'node:path';
import { asObject, asTexts, type Json } from '../../core/json.ts';
import { platformConfigFolder } from '../../core/locations.ts';
import { editorState } from '../editor-state.ts';
import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN, UNSEEN_SWITCHES } from '../installer.ts';
import { valuesOf } from '../reading/config-file.ts';
import { openReader } from '../reading/reader.ts';
import type { HostServer, HostSetup, ToolRule } from '../setup.ts';

/** Version 1 lists the ids that are off, and version 2 has pairs of an id and whether it is on. */
const idsOff = (listed: Json | undefined, pairs: Json | undefined): string[] => [
  ...asTexts(listed),
  ...[pairs].flat().flatMap((pair) => (Array.isArray(pair) && pair[1] === false ? asTexts(pair) : [])),
];

/** It asks about each `server/tool` that is false in this setting, whatever else the person has approved. */
function alwaysAsked({ name }: HostServer, { site }: HostSetup): ToolRule[] {
  const user = join(platformConfigFolder(site.env, site.platform), 'Code', 'User');
  const { files } = openReader(site, [
    { path: join(user, 'settings.json'), scope: 'user', format: 'json' },
    { path: join(site.dir, '.vscode', 'settings.json'), scope: 'project', format: 'json' },
  ]);
  const prefix = `${name.toLowerCase().replace(/\s+/g, '-')}/`;
  return valuesOf(files, 'chat.tools.eligibleForAutoApproval').flatMap(({ value, at }) =>
    Object.entries(asObject(value))
      .filter(([key, isEligible]) => isEligible === false && key.toLowerCase().startsWith(prefix))
      .map(([key]): ToolRule => ({ ...at, pattern: key.slice(prefix.length), qualified: false, action: 'ask' })),
  );
}

export const vscodeInstaller: HostInstaller = {
  command: (argv) => ({ type: 'stdio', ...commandAndArgs(argv) }),
  environment: envTable((name) => `\${env:${name}}`),
  hostOnlyKeys: {
    oauth: SIGNS_IN,
    envFile: 'the host reads its envFile',
    sandboxEnabled: 'the host runs it in a sandbox',
    dev: 'the host watches and debugs it',
  },
  callRules: alwaysAsked,
  // A tool's id is `mcp_PREFIX_TOOL`, whose prefix comes from the server's own title, so only its end can be matched.
  async unticked({ site }) {
    const values = await editorState(site, 'Code', 'chat/selectedTools');
    const tools = values.flatMap((value) => idsOff(value.disabledTools, value.toolEntries));
    const sets = values.flatMap((value) => idsOff(value.disabledToolSets, value.toolSetEntries));
    return (server, tool) =>
      sets.some((id) => id.endsWith(`.${server}`)) ||
      tools.some((id) => id.startsWith('mcp_') && id.endsWith(`_${tool.replaceAll('.', '_')}`));
  },
  notes: () => [UNSEEN_SWITCHES],
};
