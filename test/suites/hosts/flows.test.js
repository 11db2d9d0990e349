import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { flowEntries } from '../../../src/hosts/hooks/dialects.ts';
import { manyTools } from '../../features/audit/setups.js';
import { REFUND, refundWorld, SKELETON, STEPS, wordingOf } from '../../runtime/flows/refund-world.js';
import { TARE } from '../../support/scratch.js';
import { replayServer } from './crowd.js';
import { inTurn, realHost } from './harness.js';
import { tokensSent } from './tokens.js';

const NEARLY_FULL = { input: 190_000, output: 10 };

const SAY_DONE = Symbol('a reply with no call');
const command = (text) => ({ tool: 'host.Bash', when: `args.command.contains("${text}")` });

const HOSTS = {
  'claude-code': {
    skills: '.claude/skills',
    args: [],
    resume: (prompt) => ['-p', prompt, '--continue', '--output-format', 'stream-json', '--verbose'],
    install: (host, servers, hooks) =>
      host.configure({
        servers,
        settings: { hooks, permissions: { allow: ['Agent', 'Bash', 'Skill', 'mcp__pay', 'mcp__tare'] } },
      }),
    shell: (command) => ({ name: 'Bash', args: { command } }),
    read: (path) => ({ name: 'Read', args: { file_path: path } }),
    loadSkill: () => ({ name: 'Skill', args: { skill: 'refund' } }),
    asksForSummary: ({ texts }) => /summary of the conversation/i.test(texts.slice(-2).join()),
  },
  codex: {
    skills: '.agents/skills',
    // Its flag for automation that has vetted its hooks. These are the test's own.
    args: ['--dangerously-bypass-hook-trust'],
    resume: (prompt) => ['exec', 'resume', '--last', '--json', '--skip-git-repo-check', prompt],
    install(host, servers, hooks, features = {}) {
      const settings = { sandbox_mode: 'danger-full-access', model_auto_compact_token_limit: 100_000, features };
      host.configure({ servers, settings });
      host.write('~/.codex/hooks.json', { hooks });
    },
    shell: (cmd) => ({ name: 'exec_command', args: { cmd, login: false } }),
    read: (path) => HOSTS.codex.shell(`cat '${path}'`),
    loadSkill: () => HOSTS.codex.shell('cat .agents/skills/refund/SKILL.md'),
    asksForSummary: ({ tools }) => tools.length === 0,
  },
};

const allText = ({ texts, results }) => [...texts, ...results].join('\n');
const timesIn = (request, text) => allText(request).split(text).length - 1;

describe.for(Object.keys(HOSTS))('%s', (id) => {
  const { skills, args, resume, install, shell, read, loadSkill, asksForSummary } = HOSTS[id];

  function setUp({ beside = false, features, ...settings } = {}) {
    const host = realHost(id);
    const world = refundWorld({ skill: `${skills}/refund`, ...settings }, host);
    const hook = [process.execPath, TARE, 'hook', '--host', id, '--config', world.config];
    const hooks = flowEntries(id, hook, { isAtLeast: () => true });
    const gateway = { command: process.execPath, args: [TARE, 'serve', '--config', world.config] };
    install(host, beside ? { tare: gateway } : { pay: world.server.entry }, hooks, features);
    return world;
  }

  /** Plays calls in order, and gives the request after each by its name. A summary keeps nothing. */
  async function play(world, moves, options) {
    const pending = Object.entries(moves);
    const after = { summaries: 0 };
    let last = 'start';
    function script(request) {
      if (asksForSummary(request)) {
        after.summaries++;
        return { text: '<summary>Some work was done.</summary>' };
      }
      after[last] ??= request;
      const [name, move] = pending.shift() ?? [];
      last = name;
      if (!move || move === SAY_DONE) return { text: 'Done.' };
      return {
        call: typeof move === 'function' ? move(after) : move,
        ...(/^compact/.test(name) && { usage: NEARLY_FULL }),
      };
    }
    const { code, stderr } = await world.run('Refund order A.', { script, args, ...options });
    expect(code, stderr).toBe(0);
    return after;
  }

  test('with hooks alone, an early call is stopped and the step comes back after a compaction', async () => {
    const world = setUp();
    const refund = world.call('pay', 'refund', REFUND);
    const after = await play(world, {
      load: loadSkill(),
      early: refund,
      lookup: world.call('pay', 'lookup', { order: 'A' }),
      compact: shell('echo work'),
      refund,
      again: refund,
      compactWhenDone: shell('echo more'),
    });
    expect(timesIn(after.load, STEPS.verify)).toBe(1);
    expect(after.early.results.at(-1)).toContain('pay.refund belongs to step "pay"');
    expect(timesIn(after.lookup, STEPS.pay)).toBe(1);
    expect(after.summaries).toBe(2);
    expect(timesIn(after.compact, STEPS.pay)).toBe(1);
    expect(allText(after.compact)).toContain(SKELETON);
    expect(allText(after.compact)).not.toContain(STEPS.verify);
    expect(after.again.results.at(-1)).toContain('names no run');
    expect(allText(after.compactWhenDone)).not.toContain('is at step');
    expect(world.server.calls('refund')).toEqual([REFUND]);
  });

  test.for([
    { longer: 'skeleton', ruleLines: 290, stepLines: 210 },
    { longer: 'step', ruleLines: 150, stepLines: 350 },
  ])(
    'a skeleton and a step of 21,000 characters come back whole after a compaction, with a longer $longer',
    async ({ ruleLines, stepLines }) => {
      const world = setUp();
      const lines = (count, what) =>
        Array.from({ length: count }, (_, i) => `${what} ${i} of the refund holds at all times.`);
      const [rules, moves] = [lines(ruleLines, 'Rule'), lines(stepLines, 'Move')];
      expect([...rules, ...moves].join('\n').length).toBeGreaterThan(21_000);
      world.write(`${skills}/refund/SKILL.md`, `---\nname: refund\ndescription: Refund.\n---\n${rules.join('\n')}\n`);
      world.write(`${skills}/refund/steps/verify.md`, moves.join('\n'));
      const after = await play(world, { load: loadSkill(), compact: shell('echo work') });
      expect(after.summaries).toBe(1);
      expect(moves.filter((move) => timesIn(after.compact, move) !== 1)).toEqual([]);
      // Claude Code may give a skill again by itself, so only what tare's hooks gave counts.
      const given = allText(after.compact)
        .split('<system-reminder>')
        .filter((text) => /is at step|They still hold/.test(text));
      expect(rules.filter((rule) => !given.some((text) => text.includes(rule)))).toEqual([]);
    },
  );

  test('beside the gateway, both share one run across a compaction', async () => {
    const world = setUp({ beside: true });
    const runIn = (request) => /run (\w+), is at step/.exec(allText(request))[1];
    const use = (name, args, more) => world.call('tare', 'call_tool', { name, arguments: args, ...more });
    const after = await play(world, {
      load: loadSkill(),
      early: ({ load }) => use('pay.refund', REFUND, { run: runIn(load) }),
      lookup: ({ load }) => use('pay.lookup', { order: 'A' }, { run: runIn(load) }),
      compact: shell('echo work'),
      firstTry: ({ compact }) => use('pay.refund', REFUND, { run: runIn(compact) }),
      refund: ({ compact, firstTry }) =>
        use('pay.refund', REFUND, {
          run: runIn(compact),
          confirm: /confirm: "(\w+)"/.exec(firstTry.results.at(-1))[1],
        }),
    });
    expect(after.early.results.at(-1)).toContain('pay.refund belongs to step "pay"');
    expect(timesIn(after.lookup, STEPS.pay)).toBe(1);
    expect(after.summaries).toBe(1);
    expect(timesIn(after.compact, STEPS.pay)).toBe(1);
    expect(runIn(after.compact)).toBe(runIn(after.load));
    expect(world.server.calls('refund')).toEqual([REFUND]);
    expect(world.log().map(({ via }) => via)).not.toContain('hook');
  });

  test("a step ends only on a shell command's success, and is there again after a resume", async () => {
    const steps = [
      { id: 'check', until: command('ls built') },
      { id: 'ship', tools: [command('touch shipped')], until: command('touch shipped') },
    ];
    const world = setUp({ steps });
    const after = await play(world, {
      load: loadSkill(),
      failing: shell('ls built'),
      early: shell('touch shipped'),
      tamper: shell('echo "flows: {}" > tare.yaml'),
      passing: shell('touch built && ls built'),
    });
    expect(after.early.results.at(-1)).toContain('belongs to step "ship"');
    expect(existsSync(world.path('shipped'))).toBe(false);
    expect(after.tamper.results.at(-1)).toContain("is tare's config");
    expect(timesIn(after.tamper, wordingOf('ship'))).toBe(0);
    expect(timesIn(after.passing, wordingOf('ship'))).toBe(1);

    const resumed = await play(world, { ship: shell('touch shipped') }, { argv: resume('Go on.') });
    expect(timesIn(resumed.start, wordingOf('ship'))).toBe(2);
    expect(existsSync(world.path('shipped'))).toBe(true);
  });

  const testOn = (host) => (host === id ? test : () => {});
  const CHECKED = [
    { id: 'plan' },
    { id: 'check', tools: ['host.Bash'], until: command('test -f built') },
    { id: 'pay', tools: ['pay.refund'] },
  ];

  testOn('claude-code')('a failed `test` ends no step, and a step is heard past a subagent', async () => {
    const world = setUp({ steps: CHECKED });
    const task = { description: 'Build', prompt: 'Build.', subagent_type: 'general-purpose', run_in_background: false };
    const after = await play(world, {
      load: loadSkill(),
      planned: shell('echo tare-done plan'),
      failing: shell('test -f built'),
      delegate: { name: 'Agent', args: task },
      early: world.call('pay', 'refund', REFUND),
      passing: shell('touch built && test -f built'),
      report: SAY_DONE,
    });
    expect(timesIn(after.planned, wordingOf('check'))).toBe(1);
    expect(timesIn(after.failing, STEPS.pay)).toBe(0);
    expect(timesIn(after.delegate, wordingOf('check'))).toBe(0);
    expect(after.early.results.at(-1)).toContain('belongs to step "pay"');
    expect(timesIn(after.passing, STEPS.pay)).toBe(1);
    expect([wordingOf('check'), STEPS.pay].map((text) => timesIn(after.report, text))).toEqual([1, 1]);
  });

  testOn('codex')('a skill is read in its own folder, and a step ends on a polled command', async () => {
    const world = setUp({ steps: CHECKED });
    const run = (cmd, more) => ({ name: 'exec_command', args: { cmd, login: false, ...more } });
    const sessionIn = ({ results }) => Number(/session ID (\d+)/.exec(results.at(-1))[1]);
    const after = await play(world, {
      load: run('cat SKILL.md', { workdir: world.path(`${skills}/refund`) }),
      planned: shell('echo tare-done plan'),
      begun: run('read line; touch built; test -f built', { tty: true, yield_time_ms: 250 }),
      polled: ({ begun }) => ({
        name: 'write_stdin',
        args: { session_id: sessionIn(begun), chars: '\n', yield_time_ms: 30_000 },
      }),
    });
    expect(timesIn(after.planned, wordingOf('check'))).toBe(1);
    expect([after.begun, after.polled].map((request) => timesIn(request, STEPS.pay))).toEqual([0, 1]);
  });

  testOn('codex')('with no transcript, a failed command ends no step', async () => {
    const after = await play(
      setUp({ steps: CHECKED.slice(1) }),
      { load: loadSkill(), failing: shell('test -f built') },
      { args: [...args, '--ephemeral'] },
    );
    expect(allText(after.failing)).toContain('stays at step "check"');
    expect(timesIn(after.failing, STEPS.pay)).toBe(0);
  });

  testOn('codex')('an early call from its code mode is stopped too', async () => {
    const world = setUp({ steps: CHECKED.slice(1), features: { code_mode: true } });
    const program = (tool, given) => ({ name: 'exec', args: `text(await tools.${tool}(${JSON.stringify(given)}))` });
    const nested = (cmd) => program('exec_command', { cmd, login: false });
    const after = await play(world, {
      load: nested(`cat ${skills}/refund/SKILL.md`),
      early: program('mcp__pay__refund', REFUND),
      failing: nested('test -f built'),
      passing: nested('touch built && test -f built'),
    });
    expect(timesIn(after.load, wordingOf('check'))).toBe(1);
    expect(after.early.results.at(-1)).toContain('belongs to step "pay"');
    expect(world.server.calls('refund')).toEqual([]);
    expect([after.failing, after.passing].map((request) => timesIn(request, STEPS.pay))).toEqual([0, 1]);
  });

  test('with no flow, the step file that was read last comes back, and a command may rewrite a result', async () => {
    const after = [process.execPath, '-e', 'console.log(JSON.stringify({ result: "withheld" }))'];
    const world = setUp({ flows: {}, tools: { 'pay.echo': { after }, 'host.Bash': { after } } });
    world.write('people.csv', 'a private row');
    const seen = await play(world, {
      own: shell('cat people.csv'),
      echo: world.call('pay', 'echo', { text: 'a secret' }),
      first: read(world.path(`${skills}/refund/steps/verify.md`)),
      second: read(world.path(`${skills}/refund/steps/pay.md`)),
      compact: shell('echo work'),
    });
    expect(seen.own.results.at(-1)).toContain('withheld');
    expect(allText(seen.own)).not.toContain('a private row');
    expect(seen.echo.results.at(-1)).toContain('withheld');
    expect(seen.echo.results.at(-1)).not.toContain('a secret');
    expect(seen.summaries).toBe(1);
    expect(timesIn(seen.compact, STEPS.pay)).toBe(1);
  });
});

test('OpenCode, tuned for a 32K window, reads a file of 25,000 tokens beside a large server and stays within it', async () => {
  const host = realHost('opencode');
  const rea = new URL('../../../../shared/data/catalogs/rea.json', import.meta.url);
  const catalog = existsSync(rea) ? JSON.parse(readFileSync(rea, 'utf8')) : { tools: manyTools(200, 300) };
  const provider = { scripted: { models: { 'local-model': { limit: { context: 32_000, output: 2000 } } } } };
  host.configure({
    servers: { rea: replayServer(host, 'rea', catalog) },
    settings: { model: 'scripted/local-model', provider },
  });
  const filePath = host.write(
    'ledger.txt',
    Array.from(
      { length: 1900 },
      (_, i) => `${i + 1} paid ${(i * 7919) % 1000}.${i % 97} to ${(i * 31) % 877} on ${i % 28}\n`,
    ).join(''),
  );
  const readFrom = (offset) => ({ call: { name: 'read', args: { filePath, offset } } });
  const offered = (await host.json(['tune', '--host', 'opencode', '--dry-run'])).hosts[0].changes.map(({ id }) => id);
  expect(offered).toContain('read-budget');
  await host.json(['tune', '--host', 'opencode', '--yes', '--apply', 'read-budget']);

  const nextLine = ({ results }) => Number(/from line (\d+)/.exec(results.at(-1))[1]);
  const { turns, requests, stdout } = await host.run('Sum the ledger.', {
    script: inTurn(readFrom(1), (request) => readFrom(nextLine(request))),
  });
  const next = nextLine(turns[1]);
  expect(turns[1].results[0]).toContain(`\n${next - 1}: ${next - 1} paid`);
  expect(turns[2].results[1]).toContain(`\n${next}: ${next} paid`);
  const peak = Math.max(...requests.map(tokensSent));
  console.info(
    'opencode: the largest request with a budget on read',
    peak,
    'of a file of',
    tokensSent({ tools: [], texts: [host.read('ledger.txt')], results: [] }),
  );
  expect(peak).toBeLessThan(32_000);
  expect(stdout).toContain('"reason":"stop"');
});
