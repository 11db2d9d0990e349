import { join } from 'node:path';
import type { Host } from '../host.ts';
import { plainWording } from '../plain-wording.ts';
import {
  below,
  distinctFiles,
  distinctNames,
  filesAs,
  forUserOnly,
  hiding,
  inProjectAndHome,
  isForUserOnly,
  skillsIn,
  typedByUser,
} from '../reading/listed.ts';
import { asRules, memoryAt } from '../reading/memory.ts';
import { inHome } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { plainServers } from '../reading/servers.ts';
import { editorSyntax } from '../reading/templates.ts';
import { isOn } from '../reading/values.ts';

const toolName = (server: string, tool: string) => `mcp_${server}_${tool}`;

function findListed(reader: Reader) {
  const folders = (...names: string[]) => inProjectAndHome(reader, [reader.site.dir], names);
  const files = distinctNames([
    ...skillsIn(reader, below(folders('.cursor', '.agents', '.claude', '.codex'), 'skills')),
    ...filesAs(reader, 'agent', below(folders('.cursor', '.claude', '.codex'), 'agents')),
    ...filesAs(reader, 'command', below(folders('.cursor'), 'commands')),
  ]);
  return hiding(files, (file) => typedByUser(file) || forUserOnly(file));
}

function findMemory(reader: Reader) {
  const { dir } = reader.site;
  const rules = memoryAt(reader, 'project', ...reader.filesIn(join(dir, '.cursor', 'rules'), '.mdc'));
  return distinctFiles([
    ...memoryAt(reader, 'project', join(dir, 'AGENTS.md'), join(dir, '.cursorrules')),
    ...asRules(rules, ({ alwaysApply }) => (isOn(alwaysApply) ? undefined : 'it is loaded where it applies')),
  ]);
}

/** From its documentation, by which the model gets the names of MCP tools and looks their definitions up. */
export const cursor: Host = {
  id: 'cursor',
  name: 'Cursor',
  locations: (site) => [
    { path: inHome(site, '.cursor', 'mcp.json'), scope: 'user', format: 'json', serversAt: ['mcpServers'] },
    { path: join(site.dir, '.cursor', 'mcp.json'), scope: 'project', format: 'json', serversAt: ['mcpServers'] },
  ],
  marks: (site) => [inHome(site, '.cursor', 'skills'), join(site.dir, '.cursor'), join(site.dir, '.cursorrules')],
  find: (reader) => ({
    servers: plainServers(reader, editorSyntax(reader.site)),
    listed: findListed(reader),
    memory: findMemory(reader),
    toolSearch: { state: 'on' },
  }),
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording: () => ({
    ...plainWording(toolName),
    hides: isForUserOnly,
    heldBack: (tools) => ({ texts: tools.map(({ tool }) => `${tool.name}\n`), around: 0 }),
  }),
  skillRules: { memoryFiles: ['.cursor/rules/*.md', '.cursor/rules/*.mdc'], fields: ['disable-model-invocation'] },
  loadInstaller: async () => (await import('./installer.ts')).cursorInstaller,
};
