import { readFileSync, symlinkSync, utimesSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { eachLine } from '../../../src/hosts/transcripts/lines.ts';
import { createSeen } from '../../../src/hosts/transcripts/seen.ts';
import {
  claudeLines,
  codexLines,
  geminiLines,
  jsonLines,
  openCodeMessages,
  START,
  WRITERS,
  writeOpenCode,
} from '../../features/usage/transcripts.js';
import { scratch } from '../../support/scratch.js';

const read = ({ env, dir }, options) => usage({ env, dir, ...options });
const pick = (rows, ...fields) => rows.map((row) => fields.map((field) => row[field]));
const turn = (id, input, output, ...calls) => ({ id, usage: { input, output }, calls });

const SUM = { server: 'my-srv', tool: 'get-sum' };
const STORY = [
  { prompt: 'Add these: 一, 二' },
  { id: 'm1', usage: { input: 1000, output: 80 }, calls: [{ id: 'c1', ...SUM, result: '→'.repeat(400) }] },
  {
    id: 'm2',
    usage: { input: 100, read: 1400, output: 20 },
    calls: [{ id: 'c2', ...SUM, failed: true, result: 'MCP error -32602: Input validation error' }],
  },
  { prompt: 'Again' },
  { id: 'm3', usage: { input: 200, read: 1500, output: 10 }, calls: [{ id: 'c3', tool: 'shell' }] },
];

describe.each(Object.entries(WRITERS))('%s', (host, write) => {
  test('tokens, calls and tasks read alike in every host', async () => {
    const world = scratch();
    write(world, STORY);
    const { totals, tools, groups, skipped } = await read(world, { by: 'task' });
    expect(totals).toMatchObject({
      input: 1300,
      cacheRead: 2900,
      output: 110,
      turns: 3,
      tasks: 2,
      sessions: 1,
      unpriced: [],
    });
    expect(pick(tools, 'id', 'calls', 'ok', 'errors', 'invalidRate', 'resultTokens')).toEqual([
      // The prompt grew by 420 past the first answer. Of the next 180, the 49 bytes of an error and a prompt take 161 at most.
      ['my-srv.get-sum', 2, 1, 1, 0.5, 560],
      ['host.shell', 1, 1, 0, 0, 1],
    ]);
    expect([skipped, ...pick(groups, 'id', 'label', 'turns')]).toEqual([
      0,
      [`${host}/s1#1`, 'Add these: 一, 二', 2],
      [`${host}/s1#2`, 'Again', 1],
    ]);
  });

  test('--since counts the later turns, which still pay for earlier results', async () => {
    const world = scratch();
    write(world, STORY);
    const { totals } = await read(world, { since: new Date(START + 3 * 60_000) });
    expect(totals).toMatchObject({ turns: 1, calls: 1, input: 200, resentTokens: 420 });
  });
});

describe('Claude Code', () => {
  const writeLines = (world, name, lines, age = 0) =>
    utimesSync(world.write(`~/.claude/projects/p/${name}.jsonl`, jsonLines(lines)), 1e9 - age, 1e9 - age);

  test('a resumed conversation repeats ids, and the largest usage wins in whichever file it stands', async () => {
    const world = scratch();
    const call = { id: 'c1', tool: 'Read' };
    writeLines(world, 'a', claudeLines([turn('m1', 100, 2, call), turn('kept', 0, 0)], { session: 'a' }), 10);
    writeLines(
      world,
      'b',
      claudeLines([turn('m1', 100, 80, call), turn('kept', 7, 3), turn('m2', 150, 5)], { session: 'b' }),
    );
    expect((await read(world)).totals).toMatchObject({ input: 257, output: 88, turns: 3, calls: 1 });
  });

  test('answers that a model gateway gave one id are told apart, and their copies still count once', async () => {
    const world = scratch();
    const steps = [100, 200, 300].map((input) => turn('msg_0', input, 9, { id: `c${input}`, tool: 'Read' }));
    const lines = (options) => claudeLines(steps, options).map(({ requestId: _, ...line }) => line);
    writeLines(world, 'a', lines({ session: 'a' }), 20);
    writeLines(world, 'resumed', lines({ session: 'resumed' }), 10);
    writeLines(world, 'b', lines({ session: 'b', start: START + 9e6 }));
    expect((await read(world)).totals).toMatchObject({ input: 1200, output: 54, turns: 6, calls: 6 });
  });

  test.each([false, true])('a subagent that is reported as progress counts once (own file: %s)', async (hasFile) => {
    const world = scratch();
    const lines = claudeLines([turn('h1', 500, 7, { id: 'c1', tool: 'Grep' })], { isSidechain: true, agentId: 'x' });
    const reports = lines.map((message) => ({
      type: 'progress',
      data: { type: 'agent_progress', agentId: 'x', message },
    }));
    writeLines(world, 's1', [...claudeLines([{ prompt: 'Look' }, turn('m1', 100, 1)]), ...reports]);
    if (hasFile) writeLines(world, 's1/subagents/agent-x', lines);
    expect((await read(world)).totals).toMatchObject({ input: 600, output: 8, calls: 1, ok: 1, sessions: 1 });
  });

  test('fast mode has its own price, or none; counts may be text', async () => {
    const world = scratch();
    const line = (id, model, speed) => ({ message: { id, model, usage: { input_tokens: '1000', speed } } });
    writeLines(world, 's1', [
      line('a', 'claude-opus-4-6', 'standard'),
      line('b', 'claude-opus-4-6', 'fast'),
      line('c', 'claude-haiku-4-5', 'fast'),
    ]);
    expect(pick((await read(world, { by: 'model' })).groups, 'id', 'cost', 'unpriced')).toEqual([
      ['claude-opus-4-6:fast', 0.03, []],
      ['claude-opus-4-6', 0.005, []],
      ['claude-haiku-4-5:fast', 0, ['claude-haiku-4-5:fast']],
    ]);
  });

  test("a subagent's turns belong to the task that started it", async () => {
    const world = scratch();
    writeLines(
      world,
      's1',
      claudeLines([{ prompt: 'One' }, turn('m1', 100, 1), { prompt: 'Two' }, turn('m2', 100, 1)]),
    );
    const side = { isSidechain: true, agentId: 'x', start: START - 30_000 };
    writeLines(
      world,
      's1/subagents/agent-x',
      claudeLines([{ prompt: 'Help' }, turn('m1', 100, 1), turn('h1', 500, 1)], side),
      10,
    );
    expect(pick((await read(world, { by: 'task' })).groups, 'label', 'turns', 'input')).toEqual([
      ['One', 2, 600],
      ['Two', 1, 100],
    ]);
  });

  test('a skill counts whether the model or the user loads it, with the turns that follow', async () => {
    const world = scratch();
    const text = `Base directory for this skill: /skills/räumen\n${'x'.repeat(353)}`;
    const body = (fields) => ({
      type: 'user',
      isMeta: true,
      message: { content: [{ type: 'text', text }] },
      ...fields,
    });
    writeLines(world, 's1', [
      ...claudeLines([
        { prompt: 'Tidy' },
        turn('m1', 900, 1, { id: 'c1', tool: 'Skill', args: { skill: 'räumen' }, result: '' }),
      ]),
      body({ sourceToolUseID: 'c1' }),
      ...claudeLines([turn('m2', 1000, 1), { prompt: '<command-name>/räumen</command-name>' }]),
      body(),
      ...claudeLines([turn('m3', 1100, 1), { prompt: 'Else' }, turn('m4', 1200, 1)]),
    ]);
    expect(pick((await read(world, { by: 'skill' })).groups, 'id', 'calls', 'resultTokens', 'turns', 'input')).toEqual([
      ['räumen', 2, 237, 2, 2100],
    ]);
  });

  test('torn lines are skipped, unknown kinds ignored, and <synthetic> is no model', async () => {
    const world = scratch();
    const good = jsonLines(claudeLines([turn('m1', 5, 1), { ...turn('m2', 0, 0), model: '<synthetic>' }]));
    world.write(
      '~/.claude/projects/p/s1.jsonl',
      `\uFEFF${good.replaceAll('\n', '\r\n')}\n[1]\n{"type":"next-year"}\n{"type":"assistant"}\n{"type":"us`,
    );
    const { totals, sources, skipped } = await read(world, { hosts: ['claude-code'] });
    expect([totals.input, totals.unpriced, skipped]).toEqual([5, [], 3]);
    expect(sources).toEqual([{ name: 'claude-code', files: 1, read: 1, ignored: 2, skipped: 3 }]);
  });

  test('CLAUDE_CONFIG_DIR is honoured, and a folder that links to itself is read once', async () => {
    const world = scratch();
    world.write('elsewhere/projects/p/s1.jsonl', jsonLines(claudeLines([turn('m1', 5, 1)])));
    symlinkSync(world.path('elsewhere/projects'), world.path('elsewhere/projects/p/loop'));
    const { sources } = await read({ env: { ...world.env, CLAUDE_CONFIG_DIR: world.path('elsewhere') } });
    expect(sources[0]).toMatchObject({ files: 1, read: 1 });
  });
});

describe('Codex', () => {
  test("a fork replays its parent's turns under new times, and an archived copy adds nothing", async () => {
    const world = scratch();
    const steps = [turn('m1', 500, 5, { id: 'c1', tool: 'shell' }), turn('m2', 400, 5)];
    world.write(
      '~/.codex/archived_sessions/rollout-a.jsonl',
      readFileSync(WRITERS.codex(world, steps, { session: 'a' })),
    );
    WRITERS.codex(world, [...steps, turn('m3', 450, 5)], {
      session: 'b',
      start: START + 9e6,
      meta: { forked_from_id: 'a' },
    });
    WRITERS.codex(world, steps, { session: 'c', start: START + 9e7 });
    expect((await read(world)).totals).toMatchObject({ input: 2250, turns: 5, calls: 2 });
  });

  test('a service tier is priced from when it is set until it is unset', async () => {
    const world = scratch();
    const tier = (service_tier) => ({
      type: 'event_msg',
      payload: { type: 'thread_settings_applied', thread_settings: { service_tier } },
    });
    const count = (input_tokens) => ({
      type: 'event_msg',
      payload: { type: 'token_count', info: { model: 'gpt-5.4', total_token_usage: { input_tokens } } },
    });
    const lines = [tier('priority'), count(1000), tier('flex'), count(2000), tier(null), count(3000)];
    world.write('~/.codex/sessions/rollout-a.jsonl', jsonLines(lines));
    expect(pick((await read(world, { by: 'model' })).groups, 'id', 'cost')).toEqual([
      ['gpt-5.4:fast', 0.005],
      ['gpt-5.4', 0.0025],
      ['gpt-5.4:flex', 0.00125],
    ]);
  });

  test('running totals alone give each turn, and a compaction by the provider is paid for', async () => {
    const world = scratch();
    const line = (type, payload) => ({ timestamp: new Date(START).toISOString(), type, payload });
    const total = (input_tokens) =>
      line('event_msg', { type: 'token_count', info: { total_token_usage: { input_tokens } } });
    const compaction = [
      line('token_usage_record', { response_id: 'r', usage: { input_tokens: 70 } }),
      line('compacted', { compaction_response_id: 'r' }),
    ];
    world.write(
      '~/.codex/sessions/rollout-a.jsonl',
      jsonLines([
        line('event_msg', { type: 'token_count', info: null }),
        total(500),
        total(500),
        total(900),
        ...compaction,
      ]),
    );
    expect((await read(world)).totals).toMatchObject({ input: 970, turns: 3, unpriced: ['unknown'] });
  });

  test('reading a SKILL.md loads the skill, and an exit code is an error', async () => {
    const world = scratch();
    const shell = (id, cmd, code) => ({
      id,
      tool: 'exec_command',
      args: { cmd },
      result: `Process exited with code ${code}\nOutput:\ninvalid argument`,
    });
    WRITERS.codex(world, [
      turn(
        'm1',
        5,
        1,
        shell('c1', "sed -n '1,200p' .agents/skills/tidy/SKILL.md", 0),
        shell('c2', 'rm skills/old/SKILL.md', 1),
      ),
    ]);
    const { totals, groups } = await read(world, { by: 'skill' });
    expect([totals.ok, totals.errors, totals.invalid, pick(groups, 'id', 'calls')]).toEqual([1, 1, 0, [['tidy', 1]]]);
  });

  test('a rollout packed with Zstandard is read, and a damaged one is reported', async () => {
    const world = scratch();
    const text = Buffer.from(jsonLines(codexLines([turn('m1', 500, 5)])));
    // One frame with one raw block, which needs no compressor.
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38, 0, 0, 0]);
    header.writeUIntLE((text.length << 3) | 1, 6, 3);
    world.write('~/.codex/sessions/rollout-a.jsonl.zst', Buffer.concat([header, text]));
    world.write('~/.codex/sessions/rollout-b.jsonl.zst', 'this is not a Zstandard frame');
    const warnings = [];
    expect((await read(world, { warn: (text) => warnings.push(text) })).totals.input).toBe(500);
    expect(warnings).toEqual([expect.stringContaining('rollout-b.jsonl.zst')]);
  });
});

describe('OpenCode', () => {
  const DATABASE = '~/.local/share/opencode/opencode.db';

  test('a fork copies messages under new ids, a subagent joins its conversation, and the database is not changed', async () => {
    const world = scratch();
    writeOpenCode(world.path(DATABASE), STORY);
    writeOpenCode(world.path(DATABASE), [...STORY, turn('m4', 2000, 1)], {
      session: 'fork',
      createdAt: START + 270_000,
    });
    writeOpenCode(world.path(DATABASE), [turn('h1', 7, 1)], { session: 'helper', parent: 's1' });
    const before = readFileSync(world.path(DATABASE));
    expect(pick((await read(world, { by: 'session' })).groups, 'id', 'input', 'calls')).toEqual([
      ['opencode/s1', 1307, 3],
      ['opencode/fork', 2000, 0],
    ]);
    expect(readFileSync(world.path(DATABASE)).equals(before)).toBe(true);
  });

  test("its settings tell a server's name from its tool's", async () => {
    const world = scratch();
    world.write('~/.config/opencode/opencode.json', { mcp: { my_db: { type: 'local', command: ['x'] } } });
    WRITERS.opencode(world, [
      turn('m1', 5, 1, { id: 'c1', server: 'my_db', tool: 'run_query' }, { id: 'c2', tool: 'apply_patch' }),
    ]);
    expect(pick((await read(world)).tools, 'id').flat()).toEqual(['host.apply_patch', 'my_db.run_query']);
  });

  test('the older files are read, once where the database has them too, and a damaged database is reported', async () => {
    const world = scratch();
    writeOpenCode(world.path(DATABASE), STORY.slice(0, 2));
    world.write('~/.local/share/opencode/opencode-beta.db', 'not a database, though long enough to be taken for one');
    for (const { parts, ...message } of openCodeMessages(STORY)) {
      world.write(`~/.local/share/opencode/storage/message/s1/${message.id}.json`, message);
      for (const [i, part] of parts.entries())
        world.write(`~/.local/share/opencode/storage/part/${message.id}/${i}.json`, part);
    }
    const warnings = [];
    expect((await read(world, { warn: (text) => warnings.push(text) })).totals).toMatchObject({
      input: 1300,
      calls: 3,
      tasks: 2,
    });
    expect(warnings).toEqual([expect.stringContaining('opencode-beta.db: cannot be read as SQLite')]);
  });
});

test("Gemini CLI's older chats are one JSON document, and other files beside them are no chats", async () => {
  const world = scratch();
  const [head, ...messages] = geminiLines(STORY);
  world.write('~/.gemini/tmp/p/chats/session-1.json', { ...head, messages: messages.filter(({ id }) => id) });
  world.write('~/.gemini/tmp/p/logs.json', '[torn');
  expect(await read(world)).toMatchObject({ totals: { input: 1300, output: 110, calls: 3 }, skipped: 0 });
});

test('no line of any shape stops a reader or spoils a sum', async () => {
  const world = scratch();
  const files = {
    '~/.claude/projects/p/s.jsonl': claudeLines(STORY),
    '~/.codex/sessions/rollout-a.jsonl': codexLines(STORY),
    '~/.gemini/tmp/p/chats/session-1.jsonl': geminiLines(STORY),
  };
  const junk = fc.constantFrom(null, true, '', 'text', 1e300, -1, [], [null], { toString: 1 }, [{ toString: 1 }]);
  const property = fc.asyncProperty(fc.integer({ min: 3, max: 40 }), fc.nat(40), junk, async (every, from, value) => {
    let count = from;
    const spoil = (key, field) => (key && ++count % every === 0 ? value : field);
    for (const [file, lines] of Object.entries(files))
      world.write(file, lines.map((line) => JSON.stringify(JSON.parse(JSON.stringify(line), spoil))).join('\n'));
    const { totals } = await read(world, { by: 'day' });
    expect([totals.cost, totals.resentTokens, totals.fixed.tokens, totals.own.tokens].every((sum) => sum >= 0)).toBe(
      true,
    );
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

test('lines come out whole across chunks, in UTF-8 and UTF-16', () => {
  const world = scratch();
  const line = fc
    .tuple(fc.constantFrom('a', 'é', '😀'), fc.oneof(fc.nat(9), fc.nat(200_000)))
    .map(([text, times]) => `{"${text.repeat(times)}`);
  const property = fc.property(
    fc.array(line, { minLength: 1, maxLength: 6 }),
    fc.constantFrom('utf8', 'utf16le'),
    (lines, encoding) => {
      const found = [];
      const text = `${encoding === 'utf8' ? '' : '\uFEFF'}${lines.join('\n')}`;
      eachLine(world.write('lines', Buffer.from(text, encoding)), (bytes) => found.push(bytes.toString()));
      expect(found.join('\n') === lines.join('\n') && found.length).toBe(lines.length);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 25 });
});

const compact = (records) => records.map((record) => JSON.stringify(record));
const SPELLINGS = {
  'carriage returns alone': (records) => compact(records).join('\r'),
  'a comma after each line': (records) => `${compact(records).join(',\r\n')},`,
  'an array on one line': (records) => JSON.stringify(records),
  'an indented array': (records) => `\ufeff${JSON.stringify(records, null, 2)}`,
  'indented records': (records) => records.map((record) => JSON.stringify(record, null, 2)).join('\n'),
};

test.for(Object.keys(WRITERS).filter((host) => host !== 'opencode'))(
  'a transcript of %s reads the same however its records are set apart',
  async (host) => {
    const world = scratch();
    const path = WRITERS[host](world, STORY);
    const records = world.read(path).trim().split('\n').map(JSON.parse);
    const { totals, tools } = await read(world);
    expect(totals.turns).toBeGreaterThan(1);
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      const other = scratch();
      other.write(WRITERS[host](other, STORY), spell(records));
      expect(await read(other), name).toMatchObject({ totals, tools, skipped: 0 });
    }
  },
);

test('records come out whole in each spelling, whatever their strings hold', () => {
  const world = scratch();
  const text = fc.string({ unit: fc.constantFrom(...'{}[],"\\\r\n é') });
  const record = fc.record({ text, long: fc.nat(200_000).map((times) => '\\'.repeat(times)), deep: fc.jsonValue() });
  const records = fc.array(record, { minLength: 1, maxLength: 4 });
  const property = fc.property(records, fc.constantFrom(...Object.values(SPELLINGS)), (given, spell) => {
    const found = [];
    eachLine(world.write('lines', spell(given)), (bytes) => found.push(bytes.toString().trim()));
    expect(compact(found.filter(Boolean).map((line) => JSON.parse(line)))).toEqual(compact(given));
  });
  fc.assert(property, { seed: 7, numRuns: 25 });
});

test('the table of seen ids keeps each apart as it grows', () => {
  const seen = createSeen();
  const ids = Array.from({ length: 100_000 }, (_, i) => `msg_${i}`);
  expect(ids.filter((id, i) => seen.raise(id, i) !== undefined)).toEqual([]);
  expect(ids.filter((id, i) => seen.raise(id, 0) !== i || seen.get(id) !== i)).toEqual([]);
});
