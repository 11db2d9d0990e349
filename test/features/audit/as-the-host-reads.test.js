// What generated set-ups showed on the real hosts (test/suites/hosts/generated.test.js), each as a case that needs no host.
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { stringify as toml } from 'smol-toml';
import { expect, test } from 'vitest';
import { discoverHost } from '../../../src/hosts/registry.ts';
import { scratch } from '../../support/scratch.js';

const skill = (name, fields = '') => `---\nname: ${name}\ndescription: Does ${name}.\n${fields}---\n`;
const SERVER = { command: 'true' };

function project() {
  const world = scratch();
  world.env.TARE_SYSTEM_ROOT = join(world.root, 'system');
  world.write('.git/HEAD', 'ref: refs/heads/main\n');
  return {
    ...world,
    worktree: (folder) => world.write(`${folder}/.git`, `gitdir: ${world.dir}/.git/worktrees/side\n`),
    link(path, target) {
      mkdirSync(dirname(world.path(path)), { recursive: true });
      symlinkSync(world.path(target), world.path(path));
    },
    /** What the host sends from the start, by path or name. */
    read(host, folder = '.') {
      const site = { dir: world.path(folder), env: world.env, platform: process.platform };
      const { memory, listed, servers, findings } = discoverHost(host, site);
      return {
        memory: memory.flatMap(({ path, onDemand }) => (onDemand ? [] : relative(world.dir, path))),
        listed: listed.flatMap(({ name, description, hidden }) => (hidden ? [] : `${name}: ${description}`)),
        servers: servers.flatMap(({ name, off }) => (off ? [] : name)),
        said: findings.map(({ message }) => message).join(),
      };
    },
  };
}

test("a worktree has its own memory, and its main checkout's local memory, settings, servers and skills", () => {
  const world = project();
  world.worktree('side');
  for (const file of ['CLAUDE.md', 'CLAUDE.local.md', '.claude/rules/a.md', 'side/CLAUDE.md']) world.write(file, 'Hm.');
  for (const name of ['jam', 'tea']) world.write(`.claude/skills/${name}/SKILL.md`, skill(name));
  world.write('.claude/settings.local.json', { skillOverrides: { tea: 'off' } });
  world.write('~/.claude.json', { projects: { [world.dir]: { mcpServers: { own: SERVER } } } });
  expect(world.read('claude-code', 'side')).toMatchObject({
    memory: ['CLAUDE.local.md', 'side/CLAUDE.md'],
    listed: ['jam: Does jam.'],
    servers: ['own'],
  });
});

test.for([
  ['["**"]', true],
  ['"**/**, **"', true],
  ['""', true],
  ['["**/*"]', false],
  ['["src/**", "**"]', false],
])('a rule or a skill with the paths %s is sent from the start: %s', ([paths, isSent]) => {
  const world = project();
  world.write('.claude/rules/a.md', `---\npaths: ${paths}\n---\nHm.`);
  world.write('.claude/skills/jam/SKILL.md', skill('jam', `paths: ${paths}\n`));
  const { memory, listed } = world.read('claude-code');
  expect([memory.length, listed.length]).toEqual([Number(isSent), Number(isSent)]);
});

test('Claude Code imports from where a link leads, and takes no rule that is linked from outside', () => {
  const world = project();
  world.write('docs/agents.md', 'See @more.md');
  for (const file of ['docs/more.md', 'more.md', '../shared.md']) world.write(file, 'Hm.');
  world.link('CLAUDE.md', 'docs/agents.md');
  world.link('.claude/rules/shared.md', '../shared.md');
  expect(world.read('claude-code').memory).toEqual(['CLAUDE.md', 'docs/more.md']);
});

test('OpenCode sends a file once for each of its names', () => {
  const world = project();
  world.write('AGENTS.md', 'Hm.');
  world.link('CLAUDE.md', 'AGENTS.md');
  world.write('opencode.json', { instructions: ['AGENTS.md', 'CLAUDE.md'] });
  expect(world.read('opencode').memory).toEqual(['AGENTS.md', 'CLAUDE.md']);
});

test("a Codex role is a table, a file or both, and the file's words win", () => {
  const world = project();
  const both = (config_file) => ({ description: 'Table.', config_file });
  const agents = { max_threads: 2, a: { description: 'Table.' }, b: both('agents/b.toml'), c: both('c.toml') };
  world.write('~/.codex/config.toml', toml({ agents }));
  world.write('~/.codex/agents/b.toml', toml({ developer_instructions: 'Go.' }));
  world.write('~/.codex/c.toml', toml({ description: 'File.' }));
  world.write('~/.codex/agents/d.toml', toml({ name: 'd', description: 'File.' }));
  expect(world.read('codex').listed).toEqual(['a: Table.', 'b: Table.', 'c: File.', 'd: File.']);
});

test.for([
  ['trusted', ['own'], ['side/AGENTS.md']],
  [undefined, [], ['side/AGENTS.md']],
  ['untrusted', [], []],
])("Codex in a worktree whose main checkout's trust is %s", ([trust_level, servers, memory]) => {
  const world = project();
  world.worktree('side');
  world.write('side/AGENTS.md', 'Hm.');
  world.write('side/.codex/config.toml', toml({ mcp_servers: { own: SERVER } }));
  world.write('~/.codex/config.toml', toml({ projects: { [world.dir]: { trust_level } } }));
  const said = servers.length > 0 ? '' : expect.stringContaining('until you trust');
  expect(world.read('codex', 'side')).toMatchObject({ servers, memory, said });
});

test("Gemini CLI starts no server and reads nothing of the project's in a folder that it does not trust", () => {
  const world = project();
  world.write('GEMINI.md', 'Hm.');
  world.write('~/.gemini/settings.json', { mcpServers: { own: SERVER } });
  expect(world.read('gemini-cli')).toMatchObject({ servers: ['own'], memory: ['GEMINI.md'] });
  world.write('~/.gemini/trustedFolders.json', { [world.root]: 'TRUST_FOLDER', [world.dir]: 'DO_NOT_TRUST' });
  expect(world.read('gemini-cli')).toMatchObject({ servers: [], memory: [], said: expect.stringContaining('trusted') });
});
