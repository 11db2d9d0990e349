import { join } from 'node:path';
import { matchesGlob } from '../../core/globs.ts';
import { asTexts } from '../../core/json.ts';
import { editorState } from '../editor-state.ts';
import { commandAndArgs, envTable, type HostInstaller, SIGNS_IN, UNSEEN_SWITCHES } from '../installer.ts';
import { valuesOf } from '../reading/config-file.ts';
import { inHome, projectFolders } from '../reading/places.ts';
import { openReader } from '../reading/reader.ts';
import type { HostServer, HostSetup, ToolRule } from '../setup.ts';

/** Its command line shares the editor's servers, and denies a tool as `Mcp(server:tool)`. */
function cliDenials({ name }: HostServer, { site }: HostSetup): ToolRule[] {
  const reader = openReader(site, []);
  const paths = [
    inHome(site, '.cursor', 'cli-config.json'),
    ...projectFolders(site).map((folder) => join(folder, '.cursor', 'cli.json')),
  ];
  const files = paths.flatMap((path) => reader.config({ path, scope: 'user', format: 'json' }) ?? []);
  return valuesOf(files, 'permissions', 'deny').flatMap(({ value, at }) =>
    asTexts(value).flatMap((rule) => {
      const [, server, pattern = '*'] = /^Mcp\(([^:,]+)(?:[:,] *(.+))?\)$/i.exec(rule) ?? [];
      return server && matchesGlob(server, name) ? { ...at, pattern, qualified: false, action: 'deny' } : [];
    }),
  );
}

export const cursorInstaller: HostInstaller = {
  command: commandAndArgs,
  environment: envTable((name) => `\${env:${name}}`),
  hostOnlyKeys: { auth: SIGNS_IN, envFile: 'the host reads its envFile' },
  callRules: cliDenials,
  // Each is `user-SERVER|TOOL`, or `project-N-FOLDER-SERVER|TOOL`.
  async unticked({ site }) {
    const values = await editorState(site, 'Cursor', '%persistentStorage%');
    const ids = values.flatMap(({ mcpDisabledTools }) => asTexts(mcpDisabledTools));
    return (server, tool) => ids.some((id) => `-${id}`.endsWith(`-${server}|${tool}`));
  },
  notes: () => [UNSEEN_SWITCHES],
};
