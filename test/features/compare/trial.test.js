import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../../mcp/serve/set-up.js';
import { project } from '../../runtime/setup.js';
import { scratch } from '../../support/scratch.js';
import { eventually } from '../../support/servers/index.js';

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

test("runs share no `once` key or call log with each other, or with the config's real use", async () => {
  const { runs, write, path, tare, home } = trialOf(
    { a: { command: ['sh', '-c', 'tare call shop.pay --config "$CONFIG"'], env: { CONFIG: '${CONFIG}' } } },
    { runs: 2 },
  );
  write('shop.mjs', "export default { pay: { description: 'Pay.', inputSchema: {}, execute: () => 'yes' } };");
  write('tare.yaml', { servers: { shop: { module: './shop.mjs' } }, tools: { 'shop.pay': { once: {} } } });
  await tare(['trial', 'trial.yaml', '--yes'], { env: { CONFIG: path('tare.yaml') } });
  expect(runs().map(({ score }) => score)).toEqual([1, 1]);
  expect(readdirSync(home, { recursive: true }).join()).not.toContain('calls.jsonl');
  const pay = async () => (await tare(['call', 'shop.pay', '--trust'])).code;
  expect([await pay(), await pay()]).toEqual([0, 1]);
});

test('a timeout and a crash are runs that scored 0', async () => {
  const arms = {
    slow: node("console.log('yes'); setInterval(() => {}, 99)"),
    crash: node("console.log('yes'); process.exit(3)"),
  };
  const { trial, runs } = trialOf(arms, { timeout: '2s' });
  await trial('--yes');
  expect(
    runs()
      .map(({ arm, score, outcome }) => [arm, score, outcome])
      .sort(),
  ).toEqual([
    ['crash', 0, 'failed'],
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

/** A stand-in for Claude Code on the PATH, which runs `code` and may call `answer(text)`. */
function withHost(world, code) {
  const version = "if (process.argv.includes('--version')) { console.log('2.1.358 (Claude Code)'); process.exit(); }";
  const prelude = `const fs = require('fs'); const answer = (result, more) => console.log(JSON.stringify({ type: 'result', result, modelUsage: { m: { inputTokens: 9 } }, ...more }));`;
  chmodSync(world.write('~/bin/claude', `#!${process.execPath}\n${version}\n${prelude}\n${code}`), 0o755);
  world.env.PATH = `${world.path('~/bin')}:${world.env.PATH}`;
  return world;
}

test.for([
  ['a missing program', { command: ['no-such-program'] }, 'no such program'],
  ["a shell's missing program", { command: ['sh', '-c', 'no-such-program'] }, 'exited with 127'],
  ['a missing package', node("require('no-such-package')"), 'could not try'],
  ['a missing host', { host: 'codex' }, 'codex did not start'],
  ['a bad key', { host: 'claude-code' }, 'Invalid API key'],
  ['a limit in mid-run', node(`${SPENDS}; console.error('Error code: 429'); process.exit(1)`), '429'],
  ['a broken server', { host: 'claude-code', servers: { s: { command: 'false' } } }, 'its server s does not start'],
  ...[
    'TypeError: Could not resolve authentication method',
    'Unable to locate credentials',
    'The model `gpt-9` does not exist',
    'Temporary failure in name resolution',
  ].map((words) => [words, node(`console.error(${JSON.stringify(words)}); process.exit(1)`), words]),
  ["a check's missing program", node(SPENDS), 'no-such-runner is not installed', ['sh', '-c', 'no-such-runner']],
  ['a missing check', node(SPENDS), 'its check cannot be run', ['no-such-check']],
])('%s stops the trial and is no score', async ([, arm, cause, check]) => {
  const trial = trialOf({ a: arm }, { tasks: { t: { prompt: 'Go.', expect: 'yes', check } } });
  const world = withHost(trial, "answer('Invalid API key', { is_error: true, modelUsage: {} })");
  expect(await world.trial('--yes')).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect(world.runs()).toEqual([]);
});

test('an arm that never worked is tried again, and one that worked keeps the 0 of a crash', async () => {
  const fails = "console.error('nope'); process.exit(1)";
  const arms = {
    shut: node(`if (!process.env.OPEN) { ${fails} } console.log('yes')`),
    crash: node(`${SPENDS}; ${fails}`),
  };
  const world = trialOf(arms);
  await world.trial('--yes');
  const { stderr } = await world.tare(['trial', 'trial.yaml', '--yes'], { env: { OPEN: '1' } });
  expect(stderr).toContain('1 of 2 to make');
  expect(world.runs().map(({ arm, score }) => `${arm}: ${score}`)).toEqual(['crash: 0', 'shut: 1']);
});

test("a program that the prompt asks for, and the check misses, is the arm's failure", async () => {
  const tasks = { t: { prompt: 'Install jamtool.', check: ['sh', '-c', 'jamtool'] } };
  const { trial, runs } = trialOf({ a: node(SPENDS) }, { tasks });
  await trial('--yes');
  expect(runs()).toMatchObject([{ score: 0 }]);
});

test('a sign-in that Codex has only in the keyring is named before anything runs', async () => {
  const world = trialOf({ a: { host: 'codex' } });
  world.write('~/.codex/config.toml', 'cli_auth_credentials_store = "keyring"\n');
  expect((await world.trial('--yes')).stderr).toContain('cli_auth_credentials_store=file login');
});

test("a request that is too large for the model is the arm's own failure", async () => {
  const world = withHost(
    trialOf({ a: { host: 'claude-code' } }),
    "answer('Prompt is too long', { is_error: true, modelUsage: {} })",
  );
  await world.trial('--yes');
  expect(world.runs()).toMatchObject([{ score: 0, outcome: 'failed' }]);
});

test('an edited skill, fixture or check keeps no old score, and one that was only touched does', async () => {
  const files = { 'lean/SKILL.md': 'Be brief.', 'lean/notes/a.md': 'More.', 'shop/stock.txt': '7', 'check.cjs': '' };
  const tasks = { t: { prompt: 'Go.', dir: 'shop', check: [process.execPath, 'check.cjs'] } };
  const world = withHost(trialOf({ a: { host: 'claude-code', skills: 'lean' } }, { tasks }), "answer('yes')");
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  await world.trial('--yes');
  for (const path of Object.keys(files).slice(1)) {
    world.write(path, '// edited');
    expect((await world.trial('--yes')).stderr).toContain('from before their files, settings or variables changed');
    world.write(path, files[path]);
  }
  expect([(await world.trial('--yes')).code, world.runs().length]).toEqual([0, 1]);
});

test("nor does an edit of what an arm's script imports, or of a skill or module that its config serves", async () => {
  const files = {
    'skills/lean/SKILL.md': '---\nname: lean\ndescription: Be brief.\n---\nBe brief.\n',
    'words.mjs': '',
    'lib/prompts.py': '',
  };
  const arms = {
    a: { host: 'claude-code', config: 'tare.yaml' },
    b: { command: [process.execPath, '-p', '"yes"', 'agent.py'] },
  };
  const world = withHost(trialOf(arms), "answer('yes')");
  world.write('tare.yaml', { skills: ['skills'], servers: { m: { module: './tools.mjs' } } });
  world.write('tools.mjs', "import './words.mjs'; export default {};");
  world.write('agent.py', 'import os\nfrom lib import prompts as p\n');
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  await world.trial('--yes');
  expect(world.runs()).toHaveLength(2);
  for (const [path, text] of Object.entries(files)) {
    world.write(path, `${text}\n`);
    expect((await world.trial('--yes')).stderr, path).toContain('from before their files');
    world.write(path, text);
  }
});

test("an arm that inherits keeps no score from before the user's settings, servers or references changed", async () => {
  const world = withHost(trialOf({ a: { host: 'claude-code', inherit: true } }), "answer('yes')");
  const files = {
    '~/.claude/settings.json': [{ env: { ANTHROPIC_API_KEY: 'Key9Jar77' } }, { outputStyle: 'Learning' }],
    '~/.claude.json': [{ numStartups: 1 }, { mcpServers: { own: { command: 'own' } } }],
    '~/.claude/skills/lean/notes.md': ['More.', 'Less.'],
  };
  world.write('~/.claude/skills/lean/SKILL.md', '---\nname: lean\ndescription: Be brief.\n---\nSee notes.md.\n');
  for (const [path, [first]] of Object.entries(files)) world.write(path, first);
  await world.trial('--yes');
  for (const [path, [first, edited]] of Object.entries(files)) {
    world.write(path, edited);
    expect((await world.trial('--yes')).stderr, path).toContain('from before their files, settings');
    world.write(path, first);
  }
  world.write('~/.claude.json', { numStartups: 2 });
  world.write('~/.claude/settings.json', { env: { ANTHROPIC_API_KEY: 'New9Jar77' } });
  expect([(await world.trial('--yes')).code, world.runs().length]).toEqual([0, 1]);
});

test("an arm that names no model keeps no score from before the user's own changed", async () => {
  const world = withHost(trialOf({ a: { host: 'claude-code' } }), "answer('yes')");
  await world.trial('--yes');
  world.write('~/.claude/settings.json', { model: 'haiku' });
  expect((await world.trial('--yes')).stderr).toContain('from before their files, settings');
});

test('what a run spent before a fault of the set-up counts for the budget', async () => {
  const { trial, runs } = trialOf({ a: node(`${SPENDS}; console.error('Error code: 429'); process.exit(1)`) });
  for (const expected of ['could not try', 'could not try', '$2.00 are spent'])
    expect((await trial('--yes', '--budget', '2')).stderr).toContain(expected);
  expect(runs()).toEqual([]);
});

test('a fault of the set-up that an earlier release scored 0 is set aside, and its run is made', async () => {
  const world = trialOf({ a: node(SPENDS) }, { runs: 3 });
  await world.trial('--yes');
  const reasons = ['claude did not start: no such program', 'exited with 1: Invalid API key', 'exited with 3'];
  const old = world
    .runs()
    .map(({ inputs_id, ...run }, i) => ({ ...run, score: 0, outcome: 'failed', reason: reasons[i] }));
  world.write('runs.jsonl', old.map((run) => `${JSON.stringify(run)}\n`).join(''));
  expect((await world.trial('--yes')).stderr).toContain('2 of 3 to make');
  expect(world.runs().map(({ run, score }) => `${run}: ${score}`)).toEqual(['3: 0', '1: 1', '2: 1']);
  expect(world.read('runs.jsonl.unscored').trim().split('\n').map(JSON.parse)).toEqual(old.slice(0, 2));
});

test('two trials on one file make each run once, and keep one budget', async () => {
  const { trial, runs, dir } = trialOf(
    { a: node(SPENDS) },
    { runs: 5, tasks: { t: { prompt: 'Go.', dir: '.', expect: 'yes' } } },
  );
  await Promise.all([1, 2].map(() => trial('--yes', '--budget', '3')));
  expect([runs().map(({ run }) => run), readdirSync(dir)]).toEqual([
    [1, 2, 3],
    ['runs.jsonl', 'trial.yaml'],
  ]);
});

test('an arm that reports no cost does not run on past a budget', async () => {
  const { trial, runs } = trialOf({ a: node("console.log('yes')") }, { runs: 3 });
  expect((await trial('--yes', '--budget', '9')).stderr).toContain('a reported no cost');
  expect(runs()).toHaveLength(1);
});

test("no secret that an answer echoes reaches the records, whether a server's or the host's", async () => {
  const servers = {
    s: { url: 'http://shop.invalid/mcp', headers: { 'X-Shop': '${SHOP}', authorization: 'Bearer plumjars' } },
  };
  const echo = `answer('yes: Lid4Jar55 plumjars Key9Jar77 Own3Jar11 DB_PASSWORD=Any1Jar22')`;
  const arm = { host: 'claude-code', servers, settings: { env: { ANTHROPIC_AUTH_TOKEN: 'Key9Jar77' } }, inherit: true };
  const world = withHost(trialOf({ a: arm }), echo);
  world.write('~/.claude.json', { mcpServers: { own: { command: 'own', env: { LICENCE: 'Own3Jar11' } } } });
  world.env.SHOP = 'Lid4Jar55';
  await world.trial('--yes');
  expect(world.runs()).toMatchObject([{ score: 1, answer: 'yes: *** *** *** *** DB_PASSWORD=***' }]);
});

test.skipIf(process.platform === 'win32')('a killed trial leaves no key behind, and the next goes on', async () => {
  const world = trialOf({ a: { host: 'claude-code' } });
  const started = world.path('~/started');
  withHost(
    world,
    `if (fs.existsSync(${JSON.stringify(started)})) answer('yes'); else { fs.writeFileSync(${JSON.stringify(started)}, ''); setInterval(() => {}, 99) }`,
  );
  world.write('~/.claude.json', { primaryApiKey: 'Key9Jar77' });
  world.env.TMPDIR = world.path('~/tmp');
  mkdirSync(world.env.TMPDIR);
  const child = world.start(['trial', 'trial.yaml', '--yes']);
  await eventually(() => existsSync(started));
  expect(readdirSync(world.env.TMPDIR)).toHaveLength(1);
  child.kill('SIGKILL');
  await eventually(() => readdirSync(world.env.TMPDIR).length === 0);
  expect([(await world.trial('--yes')).code, world.runs().length]).toEqual([0, 1]);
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
