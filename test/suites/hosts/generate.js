// Makes a set-up for one host from a seed. Each file, role and tool in it carries a mark of its own.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { stringify as toml } from 'smol-toml';
import { replayServer } from './crowd.js';
import { DRIVERS } from './drivers.js';

function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  function next() {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61))) >>> 0) / 2 ** 32;
  }
  const chance = (share = 0.5) => next() < share;
  const pick = (...choices) => choices[Math.floor(next() * choices.length)];
  return { chance, pick, some: (choices, share) => choices.filter(() => chance(share)) };
}

/** Where the host starts. `folders` are those that may hold files: above the project, in it, and below. */
function makeLayout(host, { pick, chance }, isInHome) {
  const kind = pick('no repository', 'repository', 'worktree inside', 'worktree beside');
  const above = isInHome ? host.path('~/code') : host.root;
  const main = join(above, 'a project');
  mkdirSync(main, { recursive: true });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: main,
      env: host.env,
      stdio: 'ignore',
    });
  const worktrees = {
    'worktree inside': join(main, pick('.claude/worktrees/side', 'trees/side')),
    'worktree beside': join(above, 'side'),
  };
  const root = worktrees[kind] ?? main;
  if (kind !== 'no repository') git('init');
  if (root !== main) {
    git('commit', '--allow-empty', '-m', 'Start');
    git('worktree', 'add', root);
  }
  const dir = chance(0.4) ? join(root, 'packages/app') : root;
  mkdirSync(dir, { recursive: true });
  return { kind, main, root, dir, folders: [...new Set([above, main, root, dir, join(dir, 'below')])] };
}

function makeWriters(host, { pick, chance }) {
  const labels = [];
  const mark = (label) => `mark${labels.push(label.replace(host.root, '')) - 1}end`;
  const isFree = (path) => !lstatSync(host.path(path), { throwIfNoEntry: false });
  function link(path, target) {
    if (!isFree(path)) return;
    mkdirSync(dirname(host.path(path)), { recursive: true });
    symlinkSync(relative(dirname(host.path(path)), host.path(target)), host.path(path));
  }
  const elsewhere = (name) => join(pick(host.root, host.dir), 'library', `${labels.length}`, name);

  /** A file, or now and then a link to one. */
  function file(path, textWith, about = '') {
    if (!isFree(path)) return;
    const target = chance(0.15) ? elsewhere('file.md') : path;
    host.write(
      target,
      textWith(mark(`${path} ${about}${target === path ? '' : ` -> ${target.replace(host.root, '')}`}`)),
    );
    if (target !== path) link(path, target);
  }

  function memory(path) {
    const imported = chance(0.3) ? `${pick('', '../', '~/')}notes${labels.length}.md` : undefined;
    if (imported)
      file(
        imported.startsWith('~') ? imported : join(dirname(host.path(path)), imported),
        (m) => `${m}\n`,
        `imported by ${path.replace(host.root, '')}`,
      );
    file(path, (m) => `${m}\n\n${imported ? `See @${imported} too.\n` : ''}`);
  }

  const described = (path, fields = '') =>
    file(path, (m) => `---\n${fields}description: ${m}\n---\nDo it.\n`, JSON.stringify(fields));

  /** Some names come twice, so that precedence shows. */
  const someName = () => (chance(0.25) ? pick('twin', 'double') : `item${labels.length}`);

  function skill(folder, fields = '', name = someName()) {
    const place = chance(0.2) ? elsewhere(name) : join(folder, name);
    if (!isFree(join(folder, name))) return name;
    const about = `${join(folder, name)} ${JSON.stringify(fields)}${place === join(folder, name) ? '' : ` -> ${place}`}`;
    host.write(join(place, 'SKILL.md'), `---\nname: ${name}\n${fields}description: ${mark(about)}\n---\nDo it.\n`);
    link(join(folder, name), place);
    return name;
  }

  function agent(folder, fields = '', name = someName()) {
    described(join(folder, `${name}.md`), `name: ${name}\n${fields}`);
  }

  function server(label) {
    const tool = (name) => ({ name, description: mark(`${label} ${name}`), inputSchema: { type: 'object' } });
    return replayServer(host, `server${labels.length}`, { tools: ['one', 'two'].map(tool) });
  }
  return { labels, mark, link, file, memory, described, someName, skill, agent, server };
}

/** Memory under some of a host's names for it, of which one may link to another. */
function writeMemory({ folders, some, chance, memory, link, host }, names) {
  for (const folder of folders) {
    const [first, ...others] = some(names, 0.5).map((name) => join(folder, name));
    if (first) memory(first);
    for (const path of others) {
      if (chance(0.3) && existsSync(host.path(first))) link(path, first);
      else memory(path);
    }
  }
}

const inEach = (folders, ...names) => folders.flatMap((folder) => names.map((name) => join(folder, name)));
const RULE_PATHS = [
  '"**"',
  '["**"]',
  '["**/*"]',
  '["src/**", "**"]',
  '["src/**"]',
  '"src/**, **"',
  '[]',
  '""',
  '["*"]',
];

function claudeCode(tools) {
  const { host, folders, dir, chance, pick, some, file, memory, skill, agent, described, server } = tools;
  writeMemory(tools, ['CLAUDE.md', 'AGENTS.md', 'CLAUDE.local.md', '.claude/CLAUDE.md']);
  if (chance()) memory('~/.claude/CLAUDE.md');
  const skills = [];
  for (const own of inEach([...folders, host.home], '.claude')) {
    for (const name of some(['a.md', 'deep/b.md'])) {
      const paths = chance(0.7) ? `paths: ${pick(...RULE_PATHS)}` : '';
      file(join(own, 'rules', name), (mark) => `---\n${paths}\n---\n${mark}\n`, paths);
    }
    const fields = pick('', '', 'disable-model-invocation: true\n', `paths: ${pick(...RULE_PATHS)}\n`);
    if (chance(0.6)) skills.push(skill(join(own, 'skills'), fields));
    if (chance()) agent(join(own, 'agents'));
    if (chance(0.3)) described(join(own, 'commands', `${tools.someName()}.md`));
  }

  const root = host.path('~/.claude/plugins/cache/market/kit/1.0.0');
  const market = host.path('~/.claude/plugins/marketplaces/market');
  const scope = pick({ scope: 'user' }, { scope: 'project', projectPath: pick(tools.main, tools.root, dir) });
  host.write(`${root}/.claude-plugin/plugin.json`, { name: 'kit', version: '1.0.0' });
  skill(`${root}/skills`, '', 'of-kit');
  host.write('~/.claude/plugins/installed_plugins.json', {
    version: 2,
    plugins: { 'kit@market': [{ ...scope, installPath: root, version: '1.0.0' }] },
  });
  host.write('~/.claude/plugins/known_marketplaces.json', {
    market: {
      source: { source: 'github', repo: 'example/market' },
      installLocation: market,
      lastUpdated: '2026-01-01T00:00:00Z',
    },
  });
  host.write(`${market}/.claude-plugin/marketplace.json`, {
    name: 'market',
    owner: { name: 'Example' },
    plugins: [{ name: 'kit', source: './kit' }],
  });

  const about = [`the plugin is installed as ${JSON.stringify(scope)}`];
  function enabled(path) {
    const isOn = chance(0.7);
    about.push(`${isOn ? 'on' : 'off'} in ${path}`);
    return { enabledPlugins: { 'kit@market': isOn } };
  }
  const settings = (path) => ({
    ...(chance(0.4) && enabled(path)),
    ...(chance(0.3) && skills.length > 0 && { skillOverrides: { [pick(...skills)]: 'off' } }),
    ...(chance(0.2) && { permissions: { deny: [`mcp__${pick('a', 'b')}__two`] } }),
  });
  for (const path of some(inEach(folders, '.claude/settings.json', '.claude/settings.local.json'), 0.4))
    host.write(path, settings(path));
  for (const path of some(inEach(folders, '.mcp.json'), 0.25))
    host.write(path, { mcpServers: { [pick('a', 'b')]: server(path) } });
  host.configure({ settings: settings('~') });
  const key = pick(tools.main, tools.root, dir);
  host.write('~/.claude.json', {
    projects: {
      [key]: {
        hasTrustDialogAccepted: chance(),
        hasClaudeMdExternalIncludesApproved: chance(),
        mcpServers: chance() ? { c: server(`the local server of ${key}`) } : {},
      },
    },
  });
  return { model: 'claude-opus-4-8', env: { ENABLE_TOOL_SEARCH: 'false' }, about: about.join(', ') };
}

function codex(tools) {
  const { host, folders, dir, chance, pick, some, mark, memory, skill, server, someName } = tools;
  writeMemory(tools, ['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md']);
  if (chance()) memory('~/.codex/AGENTS.md');
  for (const folder of some(inEach([...folders, host.home], '.codex/skills', '.agents/skills'), 0.4)) skill(folder);
  const root = '~/.codex/plugins/cache/market/kit/1.0.0';
  host.write(`${root}/.codex-plugin/plugin.json`, { name: 'kit', version: '1.0.0' });
  skill(host.path(`${root}/skills`), '', 'of-kit');

  /** A role is a file, a table, or a table that names a file. */
  function roles(own) {
    const name = someName();
    const [form, folder] = [pick('none', 'file', 'table', 'both'), pick('agents', 'roles')];
    const isNamed = form === 'file' || chance();
    const about = `role ${name} in ${own}, ${form} in ${folder}`;
    const fields = isNamed && { name, description: mark(`${about}: the file's`) };
    if (form === 'file' || form === 'both')
      host.write(join(own, folder, `${name}.toml`), toml({ ...fields, developer_instructions: 'Go.' }));
    if (form === 'none' || form === 'file') return {};
    const file = form === 'both' && { config_file: `${folder}/${name}.toml` };
    return { agents: { [name]: { description: mark(`${about}: the table's`), ...file } } };
  }
  const settings = (own) => ({
    ...roles(own),
    ...(chance(0.3) && { mcp_servers: { [pick('a', 'b')]: { ...server(own), required: true } } }),
    ...(chance(0.3) && { plugins: { 'kit@market': { enabled: chance(0.7) } } }),
    ...(chance(0.2) && { project_doc_fallback_filenames: ['CLAUDE.md'] }),
    ...(chance(0.2) && { developer_instructions: mark(`developer instructions of ${own}`) }),
  });
  for (const own of some(inEach(folders, '.codex'), 0.6)) host.write(join(own, 'config.toml'), toml(settings(own)));
  const verdicts = some([...new Set([host.root, tools.main, tools.root, dir])], 0.4).map((folder) => [
    folder,
    { trust_level: chance(0.75) ? 'trusted' : 'untrusted' },
  ]);
  const own = { analytics: { enabled: false }, features: { omit_skill_descriptions: false } };
  host.write(
    '~/.codex/config.toml',
    toml({ ...settings(host.path('~/.codex')), ...own, projects: Object.fromEntries(verdicts) }),
  );
  return { model: pick('a-local-model', 'gpt-5.5', 'gpt-6-sol'), about: JSON.stringify(verdicts) };
}

function opencode(tools) {
  const { host, folders, chance, pick, some, mark, memory, skill, agent, server, someName } = tools;
  writeMemory(tools, ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md']);
  for (const path of some(['~/.config/opencode/AGENTS.md', '~/.claude/CLAUDE.md'])) memory(path);
  for (const path of some(inEach(folders, 'docs/a.md', 'docs/deep/b.md'), 0.4)) memory(path);
  const homes = [
    ...inEach([...folders, host.home], '.opencode', '.claude', '.agents'),
    host.path('~/.config/opencode'),
  ];
  // Of two skills with one name, it keeps the one that it happens to read last.
  for (const own of some(homes, 0.35)) skill(join(own, 'skills'), '', `item${tools.labels.length}`);
  for (const own of some(homes, 0.3))
    agent(join(own, pick('agent', 'agents')), pick('', 'mode: subagent\n', 'mode: primary\n'));
  function settings(path) {
    const { command, args } = server(path);
    const instructions = some(['AGENTS.md', 'CLAUDE.md', 'docs/*.md', 'docs/**/*.md', './docs/a.md'], 0.3);
    return {
      instructions,
      // OpenCode 2 does not wait for its servers.
      ...(chance(0.3) &&
        host.key === 'opencode' && { mcp: { [pick('a', 'b')]: { type: 'local', command: [command, ...args] } } }),
      ...(chance(0.3) && { agent: { [someName()]: { description: mark(`agent in ${path}`), mode: 'subagent' } } }),
      ...(chance(0.2) && { permission: { [pick('a_two', '*_one')]: 'deny' } }),
    };
  }
  const paths = [...inEach(folders, 'opencode.json', '.opencode/opencode.jsonc'), '~/.config/opencode/opencode.json'];
  for (const path of some(paths, 0.35)) host.write(path, settings(path));
  return {};
}

function geminiCli(tools) {
  const { host, folders, chance, pick, some, memory, skill, agent, server } = tools;
  writeMemory(tools, ['GEMINI.md', 'AGENTS.md']);
  for (const path of some(['~/.gemini/GEMINI.md', '~/.gemini/AGENTS.md'])) memory(path);
  for (const folder of some(inEach([...folders, host.home], '.gemini/skills', '.agents/skills'), 0.4)) skill(folder);
  for (const folder of some(inEach([...folders, host.home], '.gemini/agents'), 0.4)) agent(folder);
  const root = host.path('~/.gemini/extensions/kit');
  host.write(`${root}/gemini-extension.json`, { name: 'kit', version: '1.0.0' });
  memory(`${root}/GEMINI.md`);
  skill(`${root}/skills`);
  const overrides = some([`!${tools.main}/*`, `${tools.dir}/*`], 0.3);
  host.write('~/.gemini/extensions/extension-enablement.json', { kit: { overrides } });
  const settings = (path) => ({
    ...(chance(0.4) && { context: { fileName: pick('AGENTS.md', ['AGENTS.md', 'GEMINI.md']) } }),
    ...(chance(0.4) && { mcpServers: { [pick('a', 'b')]: { ...server(path), trust: true } } }),
  });
  for (const path of some(inEach(folders, '.gemini/settings.json'))) host.write(path, settings(path));
  const [[path, own]] = Object.entries(DRIVERS['gemini-cli'].files({}, {}));
  host.write(path, { ...own, ...settings(path) });
  return { args: ['--yolo'] };
}

function copilot(tools) {
  const { host, folders, chance, pick, some, file, memory, skill, agent, server } = tools;
  writeMemory(tools, ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md']);
  if (chance()) memory('~/.copilot/copilot-instructions.md');
  const homes = [...inEach([...folders, host.home], '.github', '.claude', '.agents'), host.path('~/.copilot')];
  const skills = some(homes, 0.3).map((own) => skill(join(own, 'skills')));
  for (const own of some(homes, 0.2)) agent(join(own, 'agents'));
  for (const own of some([...inEach(folders, '.github'), host.path('~/.copilot')], 0.4)) {
    const applyTo = pick('', 'applyTo: "**"', 'applyTo: "src/**"');
    file(join(own, 'instructions/a.instructions.md'), (mark) => `---\n${applyTo}\n---\n${mark}\n`, applyTo);
  }
  for (const path of some([...inEach(folders, '.mcp.json', '.github/mcp.json'), '~/.copilot/mcp-config.json'], 0.2))
    host.write(path, { mcpServers: { [pick('a', 'b')]: { ...server(path), tools: pick(['*'], ['one']) } } });
  host.write('~/.copilot/settings.json', { disabledSkills: some(skills, 0.2) });
  host.write('~/.copilot/config.json', { trustedFolders: [host.root] });
  return {};
}

function pi(tools) {
  const { host, folders, chance, pick, some, memory, skill, server } = tools;
  writeMemory(tools, ['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md']);
  if (chance()) memory('~/.pi/agent/AGENTS.md');
  const homes = [...inEach(folders, '.pi'), host.path('~/.pi/agent')];
  for (const own of some([...homes, ...inEach([...folders, host.home], '.agents')], 0.4))
    skill(join(own, 'skills'), pick('', '', 'disable-model-invocation: true\n'));
  for (const own of some(homes, 0.3)) memory(join(own, 'APPEND_SYSTEM.md'));
  for (const own of some(homes, 0.4)) {
    const hidden = chance(0.3) && { toolExposure: { two: 'hidden' } };
    host.write(join(own, 'mcp.json'), {
      mcpServers: { [pick('a', 'b')]: { ...server(own), exposure: 'direct', ...hidden } },
    });
  }
  return {};
}

export const GENERATORS = {
  'claude-code': claudeCode,
  codex,
  opencode,
  'opencode-2': opencode,
  'gemini-cli': geminiCli,
  copilot,
  pi,
};

/** Writes the set-up. `labels` say what each mark stands for, by its number. */
export function generate(host, seed) {
  const random = dice(seed);
  const layout = makeLayout(host, random, seed % 2 === 0);
  const writers = makeWriters(host, random);
  const launch = GENERATORS[host.key]({ host, ...random, ...layout, ...writers });
  const about = `${layout.kind}, started in ${layout.dir} ${launch.about ?? ''}`;
  return { ...launch, about, dir: layout.dir, labels: writers.labels };
}
