// All of the Action's steps, from a copy that holds nothing that git ignores. npm needs its registry here.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { filler, skill } from '../../skills/samples.js';
import { finished, ROOT, scratch } from '../../support/scratch.js';

test('the Action builds itself, sums up a pull request and annotates it', { timeout: 600_000 }, async () => {
  const world = scratch();
  const tracked = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT })
    .toString()
    .split('\0');
  for (const file of tracked.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), world.path(`~/action/${file}`));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: world.dir,
      env: world.env,
      stdio: 'pipe',
    });
  git('init');
  world.write('skills/jam/SKILL.md', skill('jam', filler(3)));
  git('add', '-A');
  git('commit', '-m', 'Add a skill');
  world.write('skills/jam/SKILL.md', skill('jam', `${filler(30)}\n[Lids](references/lids.md)\n`));

  const action = world.path('~/action');
  const values = { 'github.action_path': action, 'inputs.against': 'HEAD', 'inputs.max-growth': '5%' };
  const filled = (text) => text.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => values[name] ?? '');
  const results = [];
  for (const { run, env = {}, 'working-directory': folder } of parse(world.read('~/action/action.yml')).runs.steps) {
    const inputs = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)]));
    const runner = { GITHUB_ACTION_PATH: action, GITHUB_STEP_SUMMARY: world.path('~/summary.md') };
    // Only the build, in the Action's own folder, needs this machine's settings for npm.
    const machine = folder ? { ...process.env, npm_config_prefer_offline: 'true' } : world.env;
    const options = { cwd: folder ? filled(folder) : world.dir, env: { ...machine, ...runner, ...inputs } };
    results.push(await finished(spawn('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], options)));
  }
  const codes = results.map(({ code }) => code);
  expect(codes, results.map(({ stderr }) => stderr).join('\n')).toEqual([0, 1, 1]);
  expect(world.read('~/summary.md')).toMatch(/over the limit[\s\S]*skills\/jam/);
  expect(results[2].stdout).toMatch(/^::error file=skills\/jam\/SKILL\.md,.*broken-reference/m);
});
