// The offer of a fresh start, through `tare hook` as a host runs it.
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tareHome } from '../../../src/core/locations.ts';
import { deservesOffer } from '../../../src/features/handoff/offer-rule.ts';
import { parseSettings, settingsText } from '../../../src/features/handoff/offer-settings.ts';
import { loggedOffers } from '../../../src/features/handoff/offer-state.ts';
import { recordsAt } from '../../../src/hosts/hooks/transcript-ends.ts';
import { REFUND, refundWorld, SKELETON, wordingOf } from '../../runtime/flows/refund-world.js';
import { filler, skill } from '../../skills/samples.js';
import { ROOT, scratch } from '../../support/scratch.js';
import { claudeLines, codexLines, geminiLines, jsonLines } from '../usage/transcripts.js';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const RULE = 'Never touch 标签.csv.';
const DEDICATED = ['--fresh-start', 'mode=ask,coldAbove=100k,above=200k'];
const NOTHING = { stop: undefined, context: undefined };

const work = (size, last = {}) => [
  { prompt: `Sort the pantry. ${RULE}` },
  { id: 'a', usage: { write: 20_000, output: 10 }, calls: [{ id: 'c', tool: 'Bash' }] },
  { id: 'b', usage: { read: size, output: 10 }, text: 'Sorted.', ...last },
];

const codexEnd = (type, more) => ({ type: 'event_msg', payload: { type, ...more } });
const FILES = {
  'claude-code': (world, session, steps, start) => [
    `~/.claude/projects/p/${session}.jsonl`,
    claudeLines(steps, { session, start, cwd: world.dir }),
  ],
  codex: (world, session, steps, start) => [
    `~/.codex/sessions/2026/10/20/rollout-${session}.jsonl`,
    [
      ...codexLines(
        steps.map((step) => (step.usage?.write ? { ...step, usage: { input: step.usage.write } } : step)),
        { session, start, meta: { source: 'vscode', cwd: world.dir } },
      ),
      codexEnd('task_complete'),
    ],
  ],
  'gemini-cli': (world, session, steps, start) => {
    world.write('~/.gemini/tmp/p/.project_root', world.dir);
    const counted = steps.map((step) => (step.usage?.write ? { ...step, usage: { input: step.usage.write } } : step));
    return [`~/.gemini/tmp/p/chats/session-${session}.jsonl`, geminiLines(counted, { session, start })];
  },
};

/** A conversation whose last step was `ago`, and its hook. */
function conversation(
  world,
  session,
  { host = 'claude-code', steps = work(150_000), ago = 2 * HOUR, ...options } = {},
) {
  const [file, lines] = FILES[host](world, session, steps, Date.now() - ago - (steps.length - 1) * MINUTE);
  const path = world.write(file, jsonLines(lines));
  async function send(name, fields, { flags = options.flags ?? DEDICATED, env = options.env } = {}) {
    const input = JSON.stringify({
      hook_event_name: name,
      session_id: session,
      transcript_path: path,
      cwd: world.dir,
      ...fields,
    });
    const variables = { CLAUDE_CODE_SESSION_ATTENDED: '1', ...env };
    const { code, stdout } = await world.tare(['hook', '--host', host, ...flags], { input, env: variables });
    expect(code).toBe(0);
    const { reason, hookSpecificOutput: { additionalContext, permissionDecisionReason } = {} } = JSON.parse(
      stdout || '{}',
    );
    return { stop: reason ?? permissionDecisionReason, context: additionalContext };
  }
  const prompt = (text = 'Go on.', more) =>
    send(host === 'gemini-cli' ? 'BeforeAgent' : 'UserPromptSubmit', { prompt: text }, more);
  return { path, send, prompt, append: (...records) => appendFileSync(path, jsonLines(records)) };
}

const empty = (world, session, options) => conversation(world, session, { ...options, steps: [] });

describe('the offer', () => {
  test('gives both prices, and after a "no" comes again only once the context has grown by half', async () => {
    const world = scratch();
    // 150,010 tokens are written at $3.75 a million, and read at $0.30.
    expect((await conversation(world, 'one').prompt()).stop).toMatch(
      /150k tokens.* 2 hours.\nGoing on: about \$0\.56 now, and \$0\.045 for/,
    );
    expect(await conversation(world, 'one').prompt()).toEqual(NOTHING);
    expect(await conversation(world, 'one', { steps: work(220_000) }).prompt()).toEqual(NOTHING);
    expect((await conversation(world, 'one', { steps: work(230_000) }).prompt()).stop).toContain('230k');
    expect(loggedOffers(world.env).map(({ context }) => context)).toEqual([150_010, 230_010]);
  });

  test('takes the cache for cold by its own lifetime', async () => {
    const world = scratch();
    const longCache = work(150_000, { usage: { read: 150_000, write1h: 10 } });
    expect((await conversation(world, 'short', { ago: 10 * MINUTE }).prompt()).stop).toContain('cold after 10 minutes');
    expect(await conversation(world, 'long', { ago: 10 * MINUTE, steps: longCache }).prompt()).toEqual(NOTHING);
    expect(await conversation(world, 'codex', { ago: 10 * MINUTE, host: 'codex' }).prompt()).toEqual(NOTHING);
  });

  const calling = (call) => work(150_000, { calls: [{ id: 'd', tool: 'Bash', ...call }] });
  const inBackground = {
    args: { command: 'make', run_in_background: true },
    result: 'Command running in background with ID: b1',
  };
  const scheduling = (...calls) => [...work(150_000, { calls }), { id: 'e', usage: { read: 150_000 } }];
  const cron = { id: 'd', tool: 'CronCreate', args: { cron: '0 * * * *' }, result: 'Scheduled recurring job 338e2e47' };
  const wakeup = { id: 'w', tool: 'ScheduleWakeup', args: { delaySeconds: 600 } };
  test.each([
    ['a loop on a schedule', { steps: scheduling(cron) }],
    ['a loop that paces itself', { steps: scheduling(wakeup) }],
    ['a turn that is under way', { steps: calling({}) }],
    ['a background job', { steps: [...calling(inBackground), { id: 'e', usage: { read: 150_000 } }] }],
    ['a context that was just compacted', { steps: [...work(150_000), { compact: true }] }],
    ['a context that is mostly fixed load', { steps: [{ prompt: 'Hi.' }, { id: 'a', usage: { write: 150_000 } }] }],
    ['a headless run', { env: { CLAUDE_CODE_SESSION_ATTENDED: '0' } }],
    ['a hook that has no settings', { flags: [] }],
    ['a hook whose settings are mistyped', { flags: ['--fresh-start', 'mode=maybe'] }],
    ['a state folder that cannot be written', { env: { TARE_HOME: '/dev/null/tare' } }],
  ])('does not stop %s', async (_what, options) => {
    expect(await conversation(scratch(), 'one', options).prompt()).toEqual(NOTHING);
  });

  test('comes again once a loop has ended, and past a last line that is torn', async () => {
    const ends = [
      { id: 'x', tool: 'CronDelete', args: { id: '338e2e47' } },
      { id: 'y', tool: 'ScheduleWakeup', args: { stop: true } },
    ];
    const ended = conversation(scratch(), 'one', { steps: scheduling(cron, wakeup, ...ends) });
    appendFileSync(ended.path, '{"type":"assistant","message":{"con');
    expect((await ended.prompt()).stop).toMatch(/^tare offers/);
  });

  test('does not stop a prompt that a schedule sent, or that was queued while the agent worked', async () => {
    const world = scratch();
    const scheduled = conversation(world, 'scheduled');
    scheduled.append({ type: 'system', subtype: 'scheduled_task_fire', taskId: 'from-a-file' });
    expect(await scheduled.prompt()).toEqual(NOTHING);
    const queue = (operation) => ({ type: 'queue-operation', operation });
    const queued = conversation(world, 'queued');
    queued.append(queue('dequeue'));
    expect(await queued.prompt()).toEqual(NOTHING);
    // An editor sends each prompt through the queue.
    const atOnce = conversation(world, 'at-once');
    atOnce.append(queue('enqueue'), queue('dequeue'));
    expect((await atOnce.prompt()).stop).toMatch(/^tare offers/);
  });

  test("does not stop a subagent, a teammate's message, or `codex exec` on a terminal's conversation", async () => {
    const world = scratch();
    const claude = conversation(world, 'one');
    expect(await claude.send('UserPromptSubmit', { prompt: 'Go on.', agent_id: 'a1' })).toEqual(NOTHING);
    expect(await claude.prompt('<teammate-message from="b">Done.</teammate-message>')).toEqual(NOTHING);
    const codex = conversation(world, 'two', { host: 'codex' });
    codex.append(codexEnd('task_started', { turn_attribution: { turn_trigger: 'exec' } }));
    expect(await codex.prompt()).toEqual(NOTHING);
    codex.append(codexEnd('task_complete'), codexEnd('task_started', { turn_attribution: { turn_trigger: 'user' } }));
    expect((await codex.prompt()).stop).toContain('/clear');
  });

  test("a project's config sets other thresholds or turns it off, and starts nothing unasked until it is trusted", async () => {
    const world = scratch();
    world.write('tare.yaml', { freshStart: { mode: 'off' } });
    expect(await conversation(world, 'off').prompt()).toEqual(NOTHING);
    world.write('tare.yaml', { freshStart: { coldAbove: '160k' } });
    expect(await conversation(world, 'high').prompt()).toEqual(NOTHING);
    world.write('tare.yaml', 'freshStart: [oops');
    expect((await conversation(world, 'broken').prompt()).stop).toMatch(/^tare offers/);
    world.write('tare.yaml', { freshStart: { mode: 'auto' } });
    expect((await conversation(world, 'cloned').prompt()).stop).toMatch(/^tare offers/);
    expect((await conversation(world, 'trusted', { env: { TARE_TRUST: '1' } }).prompt()).stop).toMatch(/^tare: time/);
  });

  test('a larger context, a colder cache and a lower threshold never take an offer away', () => {
    const size = fc.nat(1_000_000);
    const cases = fc.record({
      coldAbove: size,
      above: size,
      context: size,
      fixed: size,
      more: size,
      isCold: fc.boolean(),
    });
    const holds = ({ coldAbove, above, more, ...moment }) =>
      !deservesOffer({ coldAbove: coldAbove + more, above: above + more }, moment) ||
      deservesOffer({ coldAbove, above }, { ...moment, context: moment.context + more, isCold: true });
    fc.assert(fc.property(cases, holds), { seed: 1 });
  });

  test('its settings read as they were written', () => {
    const size = fc.oneof(fc.integer({ min: 1, max: 1e7 }), fc.constant(80_000));
    const cases = fc.record({ mode: fc.constantFrom('ask', 'auto', 'off'), coldAbove: size, above: size });
    fc.assert(
      fc.property(cases, (settings) => void expect(parseSettings(settingsText(settings))).toEqual(settings)),
      { seed: 1 },
    );
  });

  test("a transcript's ends read like the whole of it, however long its lines are", () => {
    const world = scratch();
    const sizes = fc.array(fc.oneof(fc.nat(50), fc.nat(120_000)), { maxLength: 8 });
    const holds = (lengths, ending) => {
      const records = lengths.map((length, n) => ({ n, text: '标'.repeat(length) }));
      const event = {
        transcript_path: world.write('t.jsonl', records.map((each) => JSON.stringify(each)).join(ending) + ending),
      };
      expect([...recordsAt('start', event, /"n"/)]).toEqual(records);
      expect([...recordsAt('end', event, /"n"/)]).toEqual(records.toReversed());
    };
    fc.assert(fc.property(sizes, fc.constantFrom('\n', '\r\n'), holds), { seed: 1, numRuns: 25 });
  });
});

describe('the hand-off after it', () => {
  const inTerminal = (pid) => ({ env: { CLAUDE_PID: pid } });
  const clear = (old) => old.send('SessionEnd', { reason: 'clear' });
  const start = (fresh, more) => fresh.send('SessionStart', { source: 'clear' }, more);

  test('reaches its own terminal, where two are cleared at the same time', async () => {
    const world = scratch();
    const pantry = conversation(world, 'pantry', inTerminal('1'));
    const cellar = conversation(world, 'cellar', inTerminal('2'));
    for (const old of [pantry, cellar]) await old.prompt().then(() => clear(old));
    expect(await start(empty(world, 'third', inTerminal('3')))).toEqual(NOTHING);
    expect((await start(empty(world, 'b', inTerminal('2')))).context).toContain('conversation cellar');
    expect((await start(empty(world, 'a', inTerminal('1')))).context).toContain('conversation pantry');
    expect(await start(empty(world, 'again', inTerminal('1')))).toEqual(NOTHING);
    expect(loggedOffers(world.env).map(({ to }) => to)).toEqual(['a', 'b']);
  });

  test("comes in spite of another conversation's damaged files, whose own words come back too", async () => {
    const world = scratch();
    const damaged = conversation(world, 'cellar');
    await damaged.prompt();
    const state = join(tareHome(world.env), 'hooks');
    for (const name of readdirSync(state, { recursive: true }).filter((each) => each.endsWith('.json')))
      writeFileSync(join(state, name), '{"vers');
    const old = conversation(world, 'pantry');
    await old.prompt();
    await clear(old);
    expect((await start(empty(world, 'new'))).context).toContain('conversation pantry');
    expect((await damaged.send('SessionStart', { source: 'compact' })).context).toContain(RULE);
  });

  test('does not come after a "no"', async () => {
    const world = scratch();
    const old = conversation(world, 'pantry');
    await old.prompt();
    await old.prompt();
    await clear(old);
    expect(await start(empty(world, 'new'))).toEqual(NOTHING);
  });

  test("comes once where a user's entry and a project's both run, and so do the words after a compaction", async () => {
    const world = scratch();
    world.write('tare.yaml', { freshStart: {} });
    const both = (send) => Promise.all([send({ flags: [] }), send({ flags: DEDICATED })]);
    const given = (answers) => answers.filter(({ context }) => context?.includes(RULE));
    const old = conversation(world, 'pantry');
    expect((await both((more) => old.prompt('Go on.', more))).some(({ stop }) => stop)).toBe(true);
    await both((more) => old.send('SessionEnd', { reason: 'clear' }, more));
    expect(given(await both((more) => start(empty(world, 'new'), more)))).toHaveLength(1);
    expect(given(await both((more) => old.send('SessionStart', { source: 'compact' }, more)))).toHaveLength(1);
    expect(loggedOffers(world.env)).toHaveLength(1);
  });

  test('on Codex goes by the prompt that was stopped, and asks where that does not settle it', async () => {
    const world = scratch();
    const cleared = async (session) => {
      const fresh = empty(world, session, { host: 'codex' });
      expect(await start(fresh)).toEqual(NOTHING);
      return fresh;
    };
    for (const [session, text] of [
      ['of-pantry', 'Yes.'],
      ['of-cellar', 'Yes.'],
      ['of-garage', 'Sweep it.'],
    ])
      await conversation(world, session, { host: 'codex' }).prompt(text);
    expect((await (await cleared('a')).prompt('Sweep it. ')).context).toContain('conversation of-garage');

    const unrelated = await cleared('b');
    expect(await unrelated.prompt('Write a poem.')).toMatchObject({
      stop: expect.stringContaining('+handoff-pantry'),
      context: undefined,
    });
    expect(await unrelated.prompt('Write a poem.')).toEqual(NOTHING);

    const ambiguous = await cleared('c');
    expect((await ambiguous.prompt('Yes.')).stop).toContain('+handoff-cellar');
    const { context } = await ambiguous.prompt('Yes. +handoff-cellar');
    expect(context).toContain('conversation of-cellar');
    expect(context).toContain(RULE);
  });

  test('on Gemini CLI comes with the next prompt, and a headless run gets no offer', async () => {
    const world = scratch();
    const old = conversation(world, 'pantry', { host: 'gemini-cli' });
    expect(await old.prompt()).toEqual(NOTHING);
    world.write('~/.gemini/tmp/p/logs.json', [{ sessionId: 'pantry', timestamp: new Date().toISOString() }]);
    expect((await old.prompt()).stop).toContain('/clear');
    await clear(old);
    const fresh = empty(world, 'new', { host: 'gemini-cli' });
    await start(fresh);
    expect((await fresh.prompt()).context).toContain(RULE);
    expect(await fresh.prompt()).toEqual(NOTHING);
  });

  test("holds the flow's skeleton and step, and the flow's gates stay shut", async () => {
    const world = refundWorld({ servers: {} });
    world.env.TARE_TRUST = '1';
    const rules = { flags: [] };
    const old = conversation(world, 'pantry');
    await old.send('PostToolUse', { tool_name: 'Skill', tool_input: { skill: 'refund' }, tool_response: 'ok' }, rules);
    await old.prompt();
    await clear(old);
    const fresh = empty(world, 'new');
    for (const text of [(await start(fresh)).context, (await world.json(['handoff', 'pantry'])).text])
      for (const part of [RULE, SKELETON, wordingOf('verify')]) expect(text).toContain(part);
    const refund = await fresh.send('PreToolUse', { tool_name: 'mcp__pay__refund', tool_input: REFUND }, rules);
    expect(refund.stop).toMatch(/is at step "verify"/);
  });

  test("on Codex a flow comes once, with the first prompt, though its entry runs before the hand-off's", async () => {
    const world = refundWorld({ servers: {} });
    const rules = { flags: ['--config', world.config, '--wide'] };
    const old = conversation(world, 'pantry', { host: 'codex' });
    await old.prompt('$refund', rules);
    await old.prompt();
    const fresh = empty(world, 'new', { host: 'codex' });
    await start(fresh);
    const { context } = await fresh.prompt('Go on.', rules);
    for (const part of [SKELETON, wordingOf('verify')]) expect(context).toContain(part);
    expect((await fresh.prompt()).context).toContain(RULE);
    expect(await fresh.prompt('And then?', rules)).toEqual(NOTHING);
  });

  test.for(['before', 'after'])(
    'a long skeleton and step come whole, where the further entries run %s the hand-off',
    async (order) => {
      const world = scratch();
      world.env.TARE_TRUST = '1';
      const [rules, step] = [`Never stack jars.\n${filler(250)}`, `Weigh each plum.\n${filler(150)}`];
      world.write('jam/SKILL.md', skill('jam', rules));
      world.write('jam/steps/weigh.md', step);
      const flows = { jam: { skill: 'jam', steps: [{ id: 'weigh' }] } };
      world.write('tare.yaml', { flows, freshStart: { mode: 'ask' } });
      const old = conversation(world, 'pantry', { flags: [] });
      await old.send('PostToolUse', { tool_name: 'Skill', tool_input: { skill: 'jam' }, tool_response: 'ok' });
      await old.prompt();
      await clear(old);
      const fresh = empty(world, 'new', { flags: [] });
      if (order === 'after') await start(fresh);
      const pages = await Promise.all(['1', '2'].map((part) => start(fresh, { flags: ['--skeleton', part] })));
      if (order === 'before') await start(fresh);
      expect(pages.map(({ context }) => context?.replace(/^.*\n\n/, '')).join('')).toBe(rules);
      expect((await fresh.prompt()).context).toContain(step);
    },
  );
});

describe('after a compaction', () => {
  const compacted = (world, options) =>
    conversation(world, 'one', { steps: [...work(150_000), { compact: true }], ...options }).send('SessionStart', {
      source: 'compact',
    });

  test("the person's words come back with no config, but not on Codex, which keeps them", async () => {
    expect((await compacted(scratch(), { flags: [] })).context).toContain(RULE);
    expect(await compacted(scratch(), { host: 'codex' })).toEqual(NOTHING);
  });

  test('in auto, Codex starts afresh by itself, so no prompt is stopped', async () => {
    const { prompt } = conversation(scratch(), 's', { host: 'codex', flags: ['--fresh-start', 'mode=auto'] });
    expect(await prompt('Go on.')).toEqual(NOTHING);
  });

  test('in auto, Codex gets the whole hand-off with the running prompt, within its limit in bytes', async () => {
    const long = Array.from({ length: 30 }, (_, n) => ({ prompt: `${n} ${'整理食品储藏室。'.repeat(40)}` }));
    const steps = [...work(150_000), ...long, { prompt: 'Count the jars.' }, { compact: true }];
    const { context } = await compacted(scratch(), { host: 'codex', steps, flags: ['--fresh-start', 'mode=auto'] });
    expect(context).toMatch(/Never touch[\s\S]*carry on with:\nCount the jars\.$/);
    expect(Buffer.byteLength(context)).toBeLessThanOrEqual(10_000);
  });

  test.each([
    ['a running prompt of 50,000 characters', {}, `Count these. ${'Jar. '.repeat(10_000)}`],
    ['a project that turns it off', { mode: 'off' }, 'Count these.'],
    ['a project that only asks', { mode: 'ask' }, 'Count these.'],
  ])('in auto, Codex makes no summary, so it gets the hand-off even with %s', async (_what, freshStart, prompt) => {
    const world = scratch();
    world.write('tare.yaml', { freshStart });
    const steps = [...work(150_000), { prompt }, { compact: true }];
    const { context } = await compacted(world, { host: 'codex', steps, flags: ['--fresh-start', 'mode=auto'] });
    expect(context).toMatch(/Never touch[\s\S]*Count these\./);
  });
});

test('a log of version 1 opens, past a line that was cut short', () => {
  const world = scratch();
  const sample = readFileSync(join(ROOT, 'test/formats/samples/fresh-starts-v1.jsonl'), 'utf8');
  world.write('fresh-starts.jsonl', `{"version":1,"ho${sample}`);
  expect(loggedOffers({ TARE_HOME: world.dir })).toEqual([
    { host: 'claude-code', session: 'a1', cwd: '/shop', at: 1798900000000, context: 150_010, isCold: true, to: 'b2' },
    { host: 'codex', session: 'c3', cwd: '/shop', at: 1798903600000, context: 210_000, isCold: false },
  ]);
});
