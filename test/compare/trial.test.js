import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../runtime/setup.js';
import { isAlive } from '../serve/set-up.js';
import { scratch } from '../support/scratch.js';
import { eventually } from '../support/servers/index.js';

const node = (code) => ({ command: [process.execPath, '-e', code] });
const SPENDS = `fs.appendFileSync(process.env.TARE_TURNS, JSON.stringify({ ts: new Date(), model: 'm', usage: { prompt_tokens: 1e6 } })); console.log('yes')`;

function trialOf(arms, more) {
  const world = scratch();
  world.write('trial.yaml', {
    runs: 1,
    prices: { m: { input: 1, output: 1 } },
    arms,
    tasks: { t: { prompt: 'Go.', expect: 'yes' } },
    ...more,
  });
  const runs = () =>
    existsSync(world.path('runs.jsonl')) ? world.read('runs.jsonl').split('\n').filter(Boolean).map(JSON.parse) : [];
  return { ...world, runs, trial: (...flags) => world.tare(['trial', 'trial.yaml', ...flags]) };
}

test('nothing runs without a yes, and the budget stops the next run', async () => {
  const { trial, runs } = trialOf({ a: node(SPENDS) }, { runs: 5 });
  expect(await trial()).toMatchObject({ code: 1, stderr: expect.stringContaining('5 of 5 to make') });
  expect(runs()).toEqual([]);
  expect(await trial('--yes', '--budget', '2.5')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('would pass the budget'),
  });
  expect(runs().map(({ cost }) => cost)).toEqual([1, 1]);
  expect((await trial('--dry-run')).stdout).toContain('About $3.00');
});

test('a timeout, a crash and a missing program are runs that scored 0', async () => {
  const arms = {
    slow: node("console.log('yes'); setInterval(() => {}, 99)"),
    crash: node("console.log('yes'); process.exit(3)"),
    gone: { command: ['no-such-program'] },
  };
  const { trial, runs } = trialOf(arms, { timeout: '2s' });
  await trial('--yes');
  expect(
    runs()
      .map(({ arm, score, outcome }) => [arm, score, outcome])
      .sort(),
  ).toEqual([
    ['crash', 0, 'failed'],
    ['gone', 0, 'failed'],
    ['slow', 0, 'timeout'],
  ]);
});

test.skipIf(process.platform === 'win32')('Ctrl-C leaves no process and no record', async () => {
  const world = trialOf({});
  const pidFile = world.path('pid');
  world.write('trial.yaml', {
    arms: { a: node(`fs.writeFileSync(${JSON.stringify(pidFile)}, String(process.pid)); setInterval(() => {}, 99)`) },
    tasks: { t: { prompt: 'Go.', expect: 'yes' } },
  });
  const child = world.start(['trial', 'trial.yaml', '--yes']);
  const pid = await eventually(() => existsSync(pidFile) && Number(world.read('pid')));
  child.kill('SIGINT');
  await once(child, 'exit');
  expect([isAlive(pid), world.runs()]).toEqual([false, []]);
});

test('a mistake names its line, and an arm that changed is not mixed with its earlier runs', async () => {
  const world = trialOf({ a: node(SPENDS) });
  await world.trial('--yes');
  world.write('trial.yaml', world.read('trial.yaml').replace("'yes'", "'no'"));
  expect((await world.trial('--yes')).stderr).toContain('as they were described before');
  world.write('trial.yaml', 'arms:\n  a: { host: nobody }\n');
  expect((await world.trial('--yes')).stderr).toMatch(/trial.yaml:2: arms.a.host/);
});

test('exporting a skill again keeps what a person added, and drops what is gone', async () => {
  const world = project({ roles: { clerk: ['p.refund', 'p.lookup'] } });
  await world.json(['export', '--skill', 'skills/shop']);
  const edited = `${world.read('skills/shop/SKILL.md').replace(/description: .*/, 'description: Mine.')}\nAsk before a refund.\n`;
  world.write('skills/shop/SKILL.md', edited);
  await world.json(['export', '--skill', 'skills/shop', '--role', 'clerk']);
  const text = world.read('skills/shop/SKILL.md');
  expect(text).toMatch(/description: Mine\.[\s\S]*--role clerk[\s\S]*Ask before a refund/);
  expect(text).not.toContain('add_note');
  expect((await world.json(['lint', 'skills/shop'])).findings.filter(({ path }) => path?.includes('shop'))).toEqual([]);
});

test('a gateway that is kept alive holds a role, takes an edited config up, and keeps its servers', async () => {
  const world = project({ roles: { clerk: ['p.echo'] } });
  const call = (tool, ...flags) => world.tare(['call', tool, '{"text":"hi"}', '--keep-alive', '4s', ...flags]);
  const answers = await Promise.all([call('p.echo'), call('p.echo')]);
  expect(answers.map(({ stdout }) => stdout)).toEqual(['hi\n', 'hi\n']);
  world.write('tare.yaml', { ...JSON.parse(world.read('tare.yaml')), tools: { 'p.echo': { require: 'false' } } });
  expect((await call('p.echo')).stderr).toContain('require');
  expect(world.server.received('initialize')).toHaveLength(1);
  expect((await call('p.lookup', '--role', 'clerk')).stderr).toContain('role');
});
