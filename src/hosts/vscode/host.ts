import { delimiter, join } from 'node:path';
import { asTexts } from '../../core/json.ts';
import { platformConfigFolder } from '../../core/locations.ts';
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
  type ScopedFolder,
  skillsIn,
  typedByUser,
} from '../reading/listed.ts';
import { asRules, memoryAt } from '../reading/memory.ts';
import { inHome } from '../reading/places.ts';
import type { Reader } from '../reading/reader.ts';
import { plainServers } from '../reading/servers.ts';
import { editorSyntax } from '../reading/templates.ts';
import type { ConfigLocation, HostServer, Placeholder, Scope, Site, Template } from '../setup.ts';

const toolName = (server: string, tool: string) => `mcp_${server}_${tool}`;
const userFolder = ({ env, platform }: Site) => join(platformConfigFolder(env, platform), 'Code', 'User');

const serversIn = (path: string, scope: Scope, key: string): ConfigLocation => ({
  path,
  scope,
  format: 'json',
  serversAt: [key],
});

/** It reads `~` as the home folder, and adds an entry's PATH to its own. */
function asLaunched({ site }: Reader, server: HostServer): HostServer {
  const { spec } = server;
  if (spec.transport !== 'stdio') return server;
  const fromHome = (template: Template): Template => {
    const [first, ...rest] = template;
    if (typeof first !== 'string' || !/^~(?:$|[\\/])/.test(first)) return template;
    return [inHome(site) + first.slice(1), ...rest];
  };
  const ownPath: Placeholder = { kind: 'variable', name: 'PATH', written: '${env:PATH}' };
  const path = spec.env.PATH && { PATH: [ownPath, delimiter, ...spec.env.PATH] };
  const launch = { command: fromHome(spec.command), args: spec.args.map(fromHome), env: { ...spec.env, ...path } };
  return { ...server, spec: { ...spec, ...launch } };
}

function findListed(reader: Reader) {
  const { site } = reader;
  const github: ScopedFolder = { path: join(site.dir, '.github'), scope: 'project' };
  const folders = (...names: string[]): ScopedFolder[] => [
    github,
    ...inProjectAndHome(reader, [site.dir], names),
    { path: inHome(site, '.copilot'), scope: 'user' },
  ];
  const files = distinctNames([
    ...skillsIn(reader, below(folders('.claude', '.agents'), 'skills'), 1),
    ...filesAs(reader, 'agent', below(folders('.claude'), 'agents')),
    ...filesAs(reader, 'command', below([github, { path: userFolder(site), scope: 'user' }], 'prompts'), '.prompt.md'),
  ]);
  return hiding(files, (file) => typedByUser(file) || forUserOnly(file));
}

function findMemory(reader: Reader) {
  const { site } = reader;
  const instructions = (scope: Scope, folder: string) =>
    asRules(memoryAt(reader, scope, ...reader.filesIn(folder, '.instructions.md')), ({ applyTo }) =>
      asTexts(applyTo).some((glob) => /^\*\*(?:\/\*)?$/.test(glob)) ? undefined : 'it is loaded where it applies',
    );
  const names = ['.github/copilot-instructions.md', 'AGENTS.md', 'CLAUDE.md'];
  return distinctFiles([
    ...memoryAt(reader, 'project', ...names.map((name) => join(site.dir, name))),
    ...instructions('project', join(site.dir, '.github', 'instructions')),
    ...instructions('user', join(userFolder(site), 'prompts')),
    ...instructions('user', inHome(site, '.copilot', 'instructions')),
  ]);
}

/** From its documentation. The bill counts the tools that a user has unticked, too. */
export const vscode: Host = {
  id: 'vscode',
  name: 'VS Code',
  locations: (site) => [
    serversIn(join(site.env.COPILOT_HOME || inHome(site, '.copilot'), 'mcp-config.json'), 'user', 'mcpServers'),
    serversIn(join(userFolder(site), 'mcp.json'), 'user', 'servers'),
    // Other hosts write this file too, so it alone is no sign of this one.
    { ...serversIn(join(site.dir, '.mcp.json'), 'project', 'mcpServers'), shared: true },
    serversIn(join(site.dir, '.vscode', 'mcp.json'), 'project', 'servers'),
  ],
  marks: (site) => [
    inHome(site, '.copilot', 'skills'),
    ...['copilot-instructions.md', 'instructions', 'skills', 'agents', 'prompts'].map((name) =>
      join(site.dir, '.github', name),
    ),
  ],
  find: (reader) => ({
    servers: plainServers(reader, editorSyntax(reader.site)).map((server) => asLaunched(reader, server)),
    listed: findListed(reader),
    memory: findMemory(reader),
  }),
  unsetVariable: 'empty',
  passesEnvironment: 'all',
  toolName,
  wording: () => ({ ...plainWording(toolName), hides: isForUserOnly, toolLimit: 128 }),
  skillRules: {
    memoryFiles: ['.github/copilot-instructions.md', '.github/instructions/*.md'],
    ownFolders: ['.github'],
    fields: ['argument-hint', 'disable-model-invocation', 'user-invocable'],
  },
  loadInstaller: async () => (await import('./installer.ts')).vscodeInstaller,
};
