import { matchesGlob } from '../../core/globs.ts';
import { asObject, asText, asTexts, isObject, type Json } from '../../core/json.ts';
import type { HostInstaller, ToolList } from '../../hosts/installer.ts';
import { hostNamed } from '../../hosts/registry.ts';
import type { HostSetup, ListedFile } from '../../hosts/setup.ts';
import { dataOf, readBytes } from './changes.ts';

/** A hook's matcher is a list of names, or else a regular expression. */
function matcherTest(matcher: string): (name: string) => boolean {
  if (/^[\w|, -]+$/.test(matcher)) return (name) => matcher.split(/[|, ]+/).includes(name);
  try {
    const pattern = new RegExp(matcher);
    return (name) => pattern.test(name);
  } catch {
    return () => false;
  }
}

const hookMatchers = (hooks: Json | undefined, path: string): ToolList[] =>
  Object.entries(asObject(hooks)).flatMap(([event, groups]) =>
    [groups].flat().flatMap((group) => {
      const matcher = asText(asObject(group).matcher);
      const what = `The ${event} hook's matcher "${matcher}"`;
      return matcher ? { what, path, withholds: true, matches: matcherTest(matcher) } : [];
    }),
  );

/** The keys of a front matter that list tools, and whether each limits them. Without `allowed-tools`, the host only asks. */
const LIST_KEYS = { tools: true, 'allowed-tools': false, disallowedTools: true, 'disallowed-tools': true };

function frontMatterLists(setup: HostSetup, { kind, name, path, frontMatter }: ListedFile): ToolList[] {
  const { toolName } = hostNamed(setup.host);
  // `server/tool` is VS Code's spelling, and a name that stops at the server stands for all its tools.
  const asGlobs = (entry: string) => {
    const [server = '', tool] = entry.replace(/\(.*/, '').split('/');
    return tool === undefined ? [server, `${server}__*`] : [toolName(server, '') + tool];
  };
  const lists = Object.entries(LIST_KEYS).map(([key, withholds]) => ({
    key,
    withholds,
    globs: asTexts(frontMatter[key]).flatMap((text) => text.split(/[\s,]+/).flatMap(asGlobs)),
  }));
  const servers = asTexts(frontMatter.mcpServers).map((server) => `${toolName(server, '')}*`);
  return [...lists, { key: 'mcpServers', withholds: true, globs: servers }].map(({ key, withholds, globs }) => ({
    what: `\`${key}\` of the ${kind} ${name}`,
    path,
    withholds,
    matches: (hostName) => globs.some((glob) => matchesGlob(glob, hostName)),
  }));
}

/** Everything but the host's own permissions that names tools as the host does. */
export function toolListsOf(setup: HostSetup, installer: HostInstaller): ToolList[] {
  const hookFiles = (['user', 'project'] as const)
    .flatMap((scope) => (installer.hooks?.plugin ? [] : (installer.hooks?.file(setup, scope) ?? [])))
    .filter((path) => !setup.files.some((file) => file.path === path))
    .map((path) => ({ path, value: dataOf({ path, format: 'json' }, readBytes(path)) }));
  return [
    ...[...setup.files, ...hookFiles, ...(setup.pluginHooks ?? [])].flatMap(({ path, value }) =>
      isObject(value) ? hookMatchers(value.hooks, path) : [],
    ),
    ...setup.listed.flatMap((file) => [
      ...frontMatterLists(setup, file),
      ...hookMatchers(file.frontMatter.hooks, file.path),
    ]),
    ...(installer.toolLists?.(setup) ?? []),
  ];
}
