import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import markdownIt from 'markdown-it';
import { get_encoding } from 'tiktoken';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { auditAgainst } from '../../../src/index.ts';
import { filler, skill } from '../../skills/samples.js';
import { finished, ROOT, scratch } from '../../support/scratch.js';

const encoding = get_encoding('o200k_base');
const count = (text) => encoding.encode(text).length;
const tool = (name, lines = 1) => ({ name, description: filler(lines), inputSchema: { type: 'object' } });
const HOSTILE = 'a|b`` <img src=x> [c](http://d.example) @e \\| **f**\n# g';

/** A repository of two commits. The second renames the file of tools, and changes a tool, a skill and the memory. */
function repository() {
  const world = scratch();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: world.dir,
      env: world.env,
      stdio: 'pipe',
    })
      .toString()
      .trim();
  const commit = () => {
    git('add', '-A');
    git('commit', '-m', 'Change');
    return git('rev-parse', 'HEAD');
  };
  git('init');
  world.write('old.json', { tools: [tool('keep'), tool('shrink', 9)] });
  world.write('CLAUDE.md', filler(2));
  symlinkSync('CLAUDE.md', world.path('AGENTS.md'));
  world.write('skills/技能/SKILL.md', skill('s', filler(3)));
  world.write('skills/same/SKILL.md', skill('same', filler(3)));
  const base = commit();
  rmSync(world.path('old.json'));
  const { name, ...rest } = tool('keep');
  world.write('new.json', { tools: [tool('shrink', 2), { ...rest, name }, tool(HOSTILE)] });
  world.write('CLAUDE.md', filler(40));
  rmSync(world.path('skills/技能'), { recursive: true });
  world.write('skills/same/SKILL.md', skill('same', filler(3)).replaceAll('\n', '\r\n'));
  const command = [process.execPath, '-e', 'fs.writeFileSync(process.env.HOME + "/ran", "")'];
  world.write('tare.yaml', { servers: { theirs: { command: command[0], args: command.slice(1) } } });
  commit();
  return { ...world, git, base };
}

test('against a ref, it names what changed, follows a renamed file, and starts nothing', async () => {
  const world = repository();
  const { against } = await world.json(['audit', '--from', 'new.json', '--against', world.base]);
  const sent = (...args) => count(JSON.stringify(tool(...args)));
  expect(against.items).toEqual([
    { kind: 'memory', name: 'CLAUDE.md', before: count(filler(2)), after: count(filler(40)) },
    { kind: 'tool', server: 'new', name: 'shrink', before: sent('shrink', 9), after: sent('shrink', 2) },
    { kind: 'tool', server: 'new', name: HOSTILE, before: 0, after: sent(HOSTILE) },
    { kind: 'skill', name: 'skills/技能', before: count(skill('s', filler(3))), after: 0 },
  ]);
  const growth = against.items.reduce((sum, { before, after }) => sum + after - before, 0);
  expect(against.after - against.before).toBe(growth);
  const under = (limit) =>
    world.tare(['audit', '--from', 'new.json', '--against', world.base, '--max-growth', `${limit}`]);
  expect([(await under(growth)).code, (await under(growth - 1)).code]).toEqual([0, 1]);
  expect(existsSync(world.path('~/ran'))).toBe(false);
});

test('what a memory file imports counts, and a skill that only moved is no change', async () => {
  const world = repository();
  world.write('GEMINI.md', '@docs/a.md\n@../outside.md\n');
  world.write('docs/a.md', '@b.txt\n@../GEMINI.md\n');
  world.write('docs/b.txt', filler(2));
  world.git('add', '-A');
  world.git('commit', '-m', 'Import');
  world.write('docs/b.txt', filler(30));
  world.write('docs/unused.md', filler(30));
  world.git('mv', 'skills/same', 'skills/moved');
  expect((await world.json(['audit', '--against', 'HEAD'])).against.items).toEqual([
    { kind: 'memory', name: 'docs/b.txt', before: count(filler(2)), after: count(filler(30)) },
  ]);
});

test("text that moves among a skill's steps and references is listed, and only SKILL.md can grow the total", async () => {
  const world = repository();
  world.write('skills/same/steps/a.md', filler(30));
  world.git('add', '-A');
  world.git('commit', '-m', 'Add a step');
  world.write('skills/same/steps/a.md', filler(10));
  world.write('skills/same/references/b.md', filler(50));
  world.write('docs/references/of-no-skill.md', filler(5));
  const compare = () => auditAgainst('HEAD', { dir: world.dir, env: world.env, maxGrowth: { tokens: 0 } });
  const { before, after, exceeded, items } = await compare();
  expect([after - before, exceeded]).toEqual([0, false]);
  expect(items).toEqual([
    { kind: 'part', name: 'skills/same/references/b.md', before: 0, after: count(filler(50)) },
    { kind: 'part', name: 'skills/same/steps/a.md', before: count(filler(30)), after: count(filler(10)) },
  ]);
  world.write('skills/same/SKILL.md', skill('same', filler(23)));
  expect((await compare()).exceeded).toBe(true);
});

test('a ref that starts with a dash is no option of git', async () => {
  const world = repository();
  const { code, stderr } = await world.tare(['audit', '--against=--all']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('names no file, and no commit')]);
});

test('a server that is not listed does not pass for a saving, and a wrong base is named', async () => {
  const world = repository();
  const untrusted = await world.tare(['audit', '--against', 'new.json']);
  expect([untrusted.code > 0, existsSync(world.path('~/ran'))]).toEqual([true, false]);
  expect(untrusted.stderr).toContain('nothing is compared');
  const wrong = await world.tare(['audit', '--against', 'nowhere']);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining('names no file, and no commit')]);
});

test("the Action's steps fetch the base into a shallow clone, write the summary and fail on growth", async () => {
  const world = repository();
  const cwd = world.path('~/clone');
  world.git('clone', '--depth=1', `file://${encodeURI(world.dir)}`, cwd);
  const inputs = { against: world.base, tools: 'new.json\n', 'max-growth': '5%' };
  const codes = [];
  const [_build, ...steps] = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8')).runs.steps;
  for (const step of steps) {
    const filled = Object.entries(step.env).map(([name, value]) => [
      name,
      inputs[/inputs\.(\S+)/.exec(value)[1]] ?? '',
    ]);
    const env = {
      ...Object.fromEntries(filled),
      GITHUB_ACTION_PATH: ROOT,
      GITHUB_STEP_SUMMARY: world.path('~/summary.md'),
    };
    const { code } = await finished(
      world.launch('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], { env, cwd }),
    );
    codes.push(code);
  }
  expect([codes, existsSync(world.path('~/ran'))]).toEqual([[1, 0], false]);
  const page = markdownIt({ html: true, linkify: true }).render(world.read('~/summary.md'));
  expect(page).toContain('which is over the limit');
  expect(page).toContain('<code>new.a|b`` &lt;img src=x&gt; [c](http://d.example) @e \\ | **f** # g</code>');
  expect(page).not.toMatch(/<img|<a |<h1/);
});
