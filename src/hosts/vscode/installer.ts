import { asTexts, type Json } from '../../core/json.ts';
import { editorState } from '../editor-state.ts';
import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN, UNSEEN_SWITCHES } from '../installer.ts';

/** Version 1 lists the ids that are off, and version 2 has pairs of an id and whether it is on. */
const idsOff = (listed: Json | undefined, pairs: Json | undefined): string[] => [
  ...asTexts(listed),
  ...[pairs].flat().flatMap((pair) => (Array.isArray(pair) && pair[1] === false ? asTexts(pair) : [])),
];

export const vscodeInstaller: HostInstaller = {
  command: (argv) => ({ type: 'stdio', ...commandAndArgs(argv) }),
  environment: envTable((name) => `\${env:${name}}`),
  hostOnlyKeys: {
    oauth: SIGNS_IN,
    envFile: 'the host reads its envFile',
    sandboxEnabled: 'the host runs it in a sandbox',
    dev: 'the host watches and debugs it',
  },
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
