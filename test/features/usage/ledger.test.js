import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { defineConfig } from '../../../src/config/load.ts';
import { usage } from '../../../src/features/report/usage-report.ts';
import { explain } from '../../../src/features/usage/explain.ts';
import { ledgerFile } from '../../../src/features/usage/ledger/database.ts';
import { finished, scratch, TARE } from '../../support/scratch.js';
import { claudeLines, codexLines, jsonLines, START, WRITERS, writeHistory } from './transcripts.js';

const story = (name, turns = 3, from = 0) => [
  { prompt: `Count the plums of ${name}` },
  ...Array.from({ length: turns }, (_, i) => ({
    id: `${name}-${from + i}`,
    text: 'ANSWER-TEXT',
    usage: { input: 9000 + name.length, read: 700 * i, output: 30 + i },
    calls: [
      {
        id: `call-${name}-${i}`,
        server: 'jars',
        tool: 'count',
        args: { name: 'ARGUMENT-TEXT' },
        result: 'RESULT-TEXT',
      },
    ],
  })),
];

async function report({ env, dir }, options) {
  const warnings = [];
  const found = await usage({
    env,
    dir,
    whatIf: true,
    by: 'task',
    warn: (message) => warnings.push(message),
    ...options,
  });
  return { ...found, warnings };
}
const figures = ({ totals, tools, parts, cacheMisses, whatIf }) => ({ totals, tools, parts, cacheMisses, whatIf });

function query({ env }, sql) {
  const db = new Database(ledgerFile(env));
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}

const isPlain = (events) => Buffer.from(events).toString('latin1').startsWith('[');

/** The file's own bytes, with its events unpacked. */
const allStored = (world) =>
  [
    fs.readFileSync(ledgerFile(world.env)),
    ...query(world, 'SELECT events FROM chunks').map(({ events }) =>
      isPlain(events) ? Buffer.from(events) : inflateRawSync(events),
    ),
  ].join();

test.each(Object.keys(WRITERS))('%s: figures outlive the transcripts, and no text does', async (host) => {
  const world = scratch();
  WRITERS[host](world, story('a'));
  const before = await report(world);
  expect(allStored(world)).toContain('Count the plums');
  expect(allStored(world)).not.toMatch(/(?:ANSWER|ARGUMENT|RESULT)-TEXT/);
  for (const folder of [...fs.readdirSync(world.env.HOME).filter((name) => name !== '.local'), '.local/share'])
    fs.rmSync(world.path(`~/${folder}`), { recursive: true, force: true });

  const after = await report(world);
  expect([figures(after), after.groups[0].label, after.warnings]).toEqual([figures(before), undefined, []]);
  expect(allStored(world)).not.toContain('plums');
  expect(query(world, 'SELECT events FROM chunks').some(({ events }) => isPlain(events))).toBe(false);
  expect((await explain({ env: world.env })).turns).toHaveLength(3);
  const config = defineConfig({ prices: { '*': { input: 1e6, output: 0, cacheRead: 0 } } });
  expect((await report(world, { config, log: false })).totals.cost).toBeCloseTo(before.totals.input);
  expect(fs.statSync(ledgerFile(world.env)).mode & 0o077).toBe(0);
});

test('whatever happens to the files between runs, the figures equal those of a first reading', async () => {
  const at = (hours) => START + hours * 3_600_000;
  const spawned = { source: { subagent: { thread_spawn: { parent_thread_id: 'p' } } } };
  const FILES = [
    ['.claude/projects', claudeLines(story('a', 5), { session: 'a' })],
    ['.claude/projects', claudeLines([...story('a', 3), ...story('resumed')], { session: 'b' })],
    [
      '.claude/projects',
      claudeLines(story('helper'), { session: 'a', isSidechain: true, agentId: 'x', start: START + 90_000 }),
    ],
    ['.codex/sessions', codexLines(story('p', 4), { session: 'p' })],
    [
      '.codex/sessions',
      codexLines([...story('p', 2), ...story('fork')], { session: 'f', start: at(1), meta: { forked_from_id: 'p' } }),
    ],
    ['.codex/sessions', codexLines(story('child'), { session: 'c', start: at(2), meta: spawned })],
  ].map(([folder, lines]) => ({ folder, text: jsonLines(lines) }));
  const file = fc.nat(FILES.length - 1);
  const change = fc.oneof(
    fc.record({ kind: fc.constant('write'), file, share: fc.oneof(fc.constant(100), fc.nat(100)) }),
    fc.record({ kind: fc.constantFrom('move', 'rewrite', 'touch'), file }),
  );
  const holds = async (runs) => {
    const world = scratch();
    const paths = FILES.map(({ folder }, i) => world.path(`~/${folder}/p/${i}.jsonl`));
    for (const [run, changes] of runs.entries()) {
      const changed = new Set();
      for (const { kind, file: i, share } of changes) {
        const { folder, text } = FILES[i];
        // A file that moves and changes its turns at once cannot be told from one that was deleted.
        if (changed.has(i)) continue;
        if (kind === 'write') world.write(paths[i], text.slice(0, (text.length * share) / 100));
        if (kind !== 'touch') changed.add(i);
        if (kind === 'write' || !fs.existsSync(paths[i])) continue;
        if (kind === 'touch') fs.utimesSync(paths[i], run, run);
        else if (kind === 'rewrite')
          world.write(paths[i], world.read(paths[i]).replaceAll('"output_tokens":3', '"output_tokens":4'));
        else {
          const target = world.path(`~/${folder.replace('sessions', 'archived_sessions')}/${run}/${9 - i}.jsonl`);
          fs.mkdirSync(dirname(target), { recursive: true });
          fs.renameSync(paths[i], target);
          paths[i] = target;
        }
      }
      const options = { hosts: ['claude-code', 'codex'] };
      const [kept, first] = [await report(world, options), await report(world, { ...options, ledger: false })];
      expect([figures(kept), kept.groups, kept.warnings]).toEqual([figures(first), first.groups, []]);
    }
  };
  const runs = fc.array(fc.array(change, { minLength: 1, maxLength: 8 }), { minLength: 2, maxLength: 4 });
  await fc.assert(fc.asyncProperty(runs, holds), { seed: 25, numRuns: Number(process.env.RUNS ?? 30) });
});

test('a Codex rollout that is archived and changes its counts between two runs counts once', async () => {
  const world = scratch();
  const path = WRITERS.codex(world, story('a'));
  await report(world);
  world.write(
    '~/.codex/archived_sessions/a.jsonl',
    world.read(path).replaceAll('"output_tokens":3', '"output_tokens":4'),
  );
  fs.rmSync(path);
  const kept = await report(world);
  expect([kept.totals.turns, figures(kept)]).toEqual([3, figures(await report(world, { ledger: false }))]);
});

test('a Codex rollout that was read at any line, then grew and was archived, counts once', async () => {
  const lines = codexLines(story('a', 2)).map((line, i) => ({ ...line, timestamp: new Date(START + i * 1000) }));
  for (let cut = 1; cut < lines.length; cut++) {
    const world = scratch();
    const path = world.write('~/.codex/sessions/a.jsonl', jsonLines(lines.slice(0, cut)));
    await report(world);
    world.write('~/.codex/archived_sessions/a.jsonl', jsonLines(lines));
    fs.rmSync(path);
    expect(figures(await report(world)), `line ${cut}`).toEqual(figures(await report(world, { ledger: false })));
  }
});

test('a new file at the path of a deleted transcript adds to its history, and a restored one counts once', async () => {
  const world = scratch();
  const path = WRITERS['claude-code'](world, story('a'));
  const whole = world.read(path);
  const turnsAfter = async (text) => {
    if (text) world.write(path, text);
    else fs.rmSync(path);
    const { totals, warnings } = await report(world);
    return [totals.turns, ...warnings];
  };
  const later = jsonLines(claudeLines(story('later', 2), { start: START + 3_600_000 }));
  const turns = [];
  for (const text of [whole, undefined, whole, undefined, later, later]) turns.push(...(await turnsAfter(text)));
  expect([turns, query(world, 'SELECT id FROM transcripts').length]).toEqual([[3, 3, 3, 3, 5, 5], 2]);
});

test('no secret of a command, a path or a long prompt is stored, and no text of a torn result', async () => {
  const world = scratch();
  const key = `ghp_${'hunter7Q'.repeat(4)}`;
  const calls = [
    ...[
      'PASSPHRASE="correct hunter battery" psql',
      "A=1 PASSPHRASE='correct hunter battery' git push",
      'TOKEN=$(echo hunter2 | base64) curl x',
      'PASS=correct\\ hunter psql',
      'PASS="a/hunter `date`" make',
    ].map((command) => ({ tool: 'Bash', args: { command } })),
    { tool: 'Read', args: { file_path: `/tmp/page?token=${key}` } },
    { tool: 'Skill', args: { skill: `deploy ${key}` } },
    { tool: 'Task" >\n<parameter name="prompt">hunter' },
  ].map((call, i) => ({ id: `call-${i}`, ...call }));
  const token = `eyJhunterhunter.${'a1B2'.repeat(150)}.${'c3D4'.repeat(10)}`;
  const lines = claudeLines([{ prompt: `Use ${token}` }, { id: 'm', usage: { input: 9000, output: 5 }, calls }]);
  const result = { type: 'tool_result', content: JSON.stringify({ name: 'hunter.customer', rest: '' }) };
  const torn = JSON.stringify({ type: 'user', message: { content: [result] } }).slice(0, -9);
  world.write('~/.claude/projects/p/a.jsonl', `${jsonLines(lines)}${torn}{"parentUuid":null,"name":"WebFetch"\n`);
  const { dearest } = await report(world);
  expect(dearest.commands.map(({ name }) => name).sort()).toEqual(['git push', 'psql']);
  expect([allStored(world).match(/.{0,20}hunter/g), allStored(world).includes('WebFetch')]).toEqual([null, true]);
});

test('an unchanged transcript is not read again, unless the reader is newer', async () => {
  const world = scratch();
  WRITERS['claude-code'](world, story('a'));
  await report(world);
  query(world, 'DELETE FROM sums RETURNING key');
  query(world, 'UPDATE transcripts SET labels = \'[["as stored"]]\' RETURNING id');
  expect((await report(world)).groups[0].label).toBe('as stored');
  query(world, "UPDATE transcripts SET bookmark = json_set(bookmark, '$.reader', '0.0.1') RETURNING id");
  query(world, "UPDATE transcripts SET stamp = '0.0.1' || stamp RETURNING id");
  expect((await report(world)).groups[0].label).toBe('Count the plums of a');
});

test("another folder of the host's has its own history", async () => {
  const world = scratch();
  WRITERS['claude-code'](world, story('a'));
  world.write('~/work/projects/p/w.jsonl', jsonLines(claudeLines(story('work', 5), { session: 'w' })));
  const atWork = { env: { ...world.env, CLAUDE_CONFIG_DIR: world.path('~/work') } };
  const turns = [];
  for (const where of [world, atWork, world, atWork]) turns.push((await report(where)).totals.turns);
  expect(turns).toEqual([3, 5, 3, 5]);
});

test("tune's evidence outlives the transcripts", async () => {
  const world = scratch();
  world.write('~/.claude/settings.json', {});
  writeHistory(world, 'claude-code', [{ tool: 'Bash' }]);
  const changes = async () => {
    const { hosts } = await world.json(['tune', '--host', 'claude-code', '--dry-run']);
    return hosts[0].changes.map(({ id, kind, evidence }) => [id, kind, evidence]);
  };
  const before = await changes();
  fs.rmSync(world.path('~/.claude/projects'), { recursive: true });
  expect([await changes(), before.some(([, kind]) => kind === 'unused')]).toEqual([before, true]);
});

test('with no transcript, no ledger is made', async () => {
  const world = scratch();
  await report(world);
  expect(fs.readdirSync(world.env.HOME)).toEqual([]);
});

function writeMany(world, count) {
  for (let i = 0; i < count; i++) WRITERS['claude-code'](world, story(`s${i}`, 40), { session: `s${i}` });
}

test('runs at once, and one that is killed while it writes, lose nothing', async () => {
  const world = scratch();
  writeMany(world, 30);
  const all = await Promise.all([1, 2, 3].map(() => world.tare(['usage', '--json'])));
  expect(all.map(({ stdout, stderr }) => [JSON.parse(stdout).totals.turns, stderr])).toEqual(Array(3).fill([1200, '']));
  // It dies with half of its changes in the file, and the journal beside it.
  const script = `const db = new (require('libsql'))(process.argv[1]);
    db.exec('PRAGMA cache_size = 1; BEGIN; DELETE FROM chunks'); process.kill(process.pid, 'SIGKILL')`;
  await finished(world.launch(process.execPath, ['-e', script, ledgerFile(world.env)], { cwd: dirname(TARE) }));
  expect(fs.existsSync(`${ledgerFile(world.env)}-journal`)).toBe(true);
  fs.rmSync(world.path('~/.claude'), { recursive: true });
  expect((await report(world)).totals.turns).toBe(1200);
});

test.skipIf(process.platform === 'win32')(
  'on a full disk the report is whole, and the ledger keeps what it had',
  async () => {
    const world = scratch();
    const old = WRITERS['claude-code'](world, story('old'), { session: 'old' });
    await report(world);
    fs.rmSync(old);
    writeMany(world, 40);
    const limited = `trap '' XFSZ; ulimit -f 60; exec "$0" "$@"`;
    const { code, stdout, stderr } = await finished(
      world.launch('sh', ['-c', limited, process.execPath, TARE, 'usage', '--json']),
    );
    expect([code, JSON.parse(stdout).totals.turns, stderr]).toEqual([
      0,
      1603,
      expect.stringContaining('cannot be written'),
    ]);
    expect((await report(world)).totals.turns).toBe(1603);
  },
);

test.each([
  ['is no database', (world) => world.write(ledgerFile(world.env), 'x'.repeat(5000))],
  ['is cut short', (world) => fs.truncateSync(ledgerFile(world.env), 9000)],
  ['is newer', (world) => query(world, 'PRAGMA user_version = 3')],
])('a ledger that %s is named and left as it is, and the report still comes', async (state, spoil) => {
  const world = scratch();
  writeMany(world, 3);
  await report(world);
  spoil(world);
  const bytes = fs.readFileSync(ledgerFile(world.env));
  const { totals, warnings } = await report(world);
  expect([totals.turns, warnings]).toEqual([120, [expect.stringContaining('ledger.db cannot be read')]]);
  expect(warnings[0].includes('Move the file away')).toBe(state !== 'is newer');
  expect(fs.readFileSync(ledgerFile(world.env)).equals(bytes)).toBe(true);
});

test('whichever part of the ledger is lost, a report is right, and any warning names the mend', async () => {
  const world = scratch();
  writeMany(world, 4);
  const first = figures(await report(world));
  const whole = fs.readFileSync(ledgerFile(world.env));
  const warned = [];
  for (let end = 16_384; end <= whole.length; end += 16_384) {
    // A page holds its rows from its end.
    for (const [bytes, filler] of [
      [16_384, 0],
      [4096, 0],
      [100, 0],
      [100, 0xf7],
    ]) {
      fs.writeFileSync(ledgerFile(world.env), Buffer.from(whole).fill(filler, end - bytes, end));
      const again = await report(world, { by: 'day' });
      expect(figures(again)).toEqual(first);
      warned.push(...again.warnings);
    }
  }
  expect(warned.length).toBeGreaterThan(10);
  expect(warned.filter((warning) => !warning.endsWith('Move the file away to begin a new one.'))).toEqual([]);
});

test('with a damaged index, a page says so once, and forget does not claim to have forgotten', async () => {
  const world = scratch();
  writeMany(world, 4);
  await world.tare(['usage', '--by', 'task']);
  const [{ rootpage }] = query(world, "SELECT rootpage FROM sqlite_schema WHERE name = 'chunks_of_transcript'");
  const end = rootpage * 16_384;
  fs.writeFileSync(ledgerFile(world.env), fs.readFileSync(ledgerFile(world.env)).fill(0, end - 4096, end));
  const { stderr } = await world.tare(['usage', '--by', 'task', '--html', 'page.html']);
  expect(stderr.match(/cannot be read/g)).toHaveLength(1);
  expect(await world.tare(['forget', '--all'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('delete the file'),
  });
});

test('forget removes one project, or everything', async () => {
  const world = scratch();
  for (const name of ['shop', 'shop/api', 'shopping'])
    WRITERS['claude-code'](world, story(name), { session: name.replace('/', '-'), cwd: join(world.dir, name) });
  await report(world);
  fs.rmSync(world.path('~/.claude'), { recursive: true });
  for (const none of [[], ['']]) expect((await world.tare(['forget', ...none])).code).toBe(2);
  expect((await world.tare(['forget', 'shop'])).stdout).toBe('Forgot 2 transcripts.\n');
  expect((await report(world, { by: 'project' })).groups.map(({ id }) => id)).toEqual([world.path('shopping')]);
  await world.tare(['forget', '--all']);
  expect([(await report(world)).totals.turns, allStored(world).includes('shop')]).toEqual([0, false]);
});

test("the library's `ledger: false` reports and stores nothing", async () => {
  const world = scratch();
  WRITERS['claude-code'](world, story('a'));
  const library = await import('../../../src/index.ts');
  const { totals } = await library.usage({ env: world.env, dir: world.dir, ledger: false });
  expect([totals.turns, fs.existsSync(ledgerFile(world.env))]).toEqual([3, false]);
});
