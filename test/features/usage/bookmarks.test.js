import * as fs from 'node:fs';
import fc from 'fast-check';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { usage } from '../../../src/features/report/usage-report.ts';
import { ledgerFile } from '../../../src/features/usage/ledger/database.ts';
import { observe } from '../../../src/features/usage/observe.ts';
import { scratch } from '../../support/scratch.js';
import { claudeLines, jsonLines, START, WRITERS } from './transcripts.js';

const HOSTS = ['claude-code', 'codex', 'gemini-cli', 'copilot', 'pi', 'dsh'];

const story = (turns) =>
  Array.from({ length: turns }, (_, i) => [
    ...(i % 7 === 0 ? [{ prompt: `Count the plums, ${i} früh ${'and more '.repeat(12)}PROMPT-END` }] : []),
    {
      id: `m${i}`,
      usage: { input: 9000, read: 700 * i, output: 30 + i },
      calls: [
        { id: `c${i}`, server: 'jars', tool: 'count', args: { name: 'ARGUMENT TEXT' }, result: 'x'.repeat(i % 90) },
      ],
    },
  ]).flat();

const report = ({ env, dir }, host, options) =>
  usage({ env, dir, hosts: [host], by: 'task', warn: expect.fail, ...options });

/** The transcript as plain JSON Lines. */
function written(world, host, turns) {
  WRITERS[host](world, story(turns));
  const name = fs.readdirSync(world.env.HOME, { recursive: true }).find((each) => each.endsWith('.jsonl'));
  const path = world.path(`~/${name}`);
  return { path, whole: fs.readFileSync(path) };
}

/** Changes what the ledger says was read, which only a run that goes on from there keeps. */
function markBookmark({ env }) {
  const db = new Database(ledgerFile(env));
  db.exec("UPDATE transcripts SET bookmark = json_set(bookmark, '$.lines.ignored', 1000000)");
  db.close();
}
const wentOn = ({ sources }) => sources[0].ignored >= 1_000_000;

test.each(HOSTS)('%s: a file that grows in any steps reads as it does at one go, and leaves no text', async (host) => {
  const holds = async (cuts) => {
    const world = scratch();
    const { path, whole } = written(world, host, 50);
    const ends = cuts.map(([share, where]) => {
      const anywhere = Math.floor((whole.length * share) / 1000);
      return where === undefined ? anywhere : whole.indexOf('\n', anywhere) + where;
    });
    for (const end of [...ends.sort((a, b) => a - b), whole.length]) {
      fs.writeFileSync(path, whole.subarray(0, end));
      expect(await report(world, host)).toEqual(await report(world, host, { ledger: false }));
      expect(
        /.{0,60}(?:PROMPT-END|ARGUMENT TEXT)/.exec(fs.readFileSync(ledgerFile(world.env), 'latin1'))?.[0],
      ).toBeUndefined();
    }
  };
  const cut = fc.tuple(fc.integer({ min: 1, max: 999 }), fc.constantFrom(undefined, 0, 1, 1));
  await fc.assert(fc.asyncProperty(fc.array(cut, { minLength: 5, maxLength: 8 }), holds), {
    seed: 25,
    endOnFailure: true,
    numRuns: Number(process.env.RUNS ?? 3),
  });
});

test.each(HOSTS)('%s: what was read is not read again, even past a chunk and after a torn line', async (host) => {
  const world = scratch();
  const { path, whole } = written(world, host, 1000);
  fs.writeFileSync(path, whole.subarray(0, whole.indexOf('\n', whole.length * 0.89) + 20));
  expect((await report(world, host)).skipped).toBe(1);
  markBookmark(world);
  fs.writeFileSync(path, whole);
  const later = await report(world, host);
  const { sources, ...first } = await report(world, host, { ledger: false });
  expect([wentOn(later), later.skipped]).toEqual([true, 0]);
  expect(later).toMatchObject(first);
});

test('a file that grew and had one digit changed is read from its start', async () => {
  const world = scratch();
  const { path, whole } = written(world, 'claude-code', 600);
  const before = await report(world, 'claude-code');
  markBookmark(world);
  fs.writeFileSync(path, `${String(whole).replaceAll('"output_tokens":330', '"output_tokens":930')}\n`);
  const later = await report(world, 'claude-code');
  expect([wentOn(later), later.totals.output - before.totals.output]).toEqual([false, 600]);
});

test('a conversation that has rested for two days is read whole when it first grows, and then from its bookmark', async () => {
  const world = scratch();
  const rest = 2 * 86_400_000;
  const old = (turns) => jsonLines(claudeLines(story(turns), { session: 'old', start: START - rest }));
  const path = world.write('~/.claude/projects/p/old.jsonl', old(5));
  fs.utimesSync(path, (START - rest) / 1000, (START - rest) / 1000);
  world.write(
    '~/.claude/projects/p/new.jsonl',
    jsonLines(claudeLines([{ id: 'new', usage: { input: 1, output: 1 } }])),
  );
  await report(world, 'claude-code');
  const goneOn = [];
  for (const turns of [9, 14]) {
    markBookmark(world);
    fs.writeFileSync(path, old(turns));
    const later = await report(world, 'claude-code');
    const { sources, ...first } = await report(world, 'claude-code', { ledger: false });
    expect(later).toMatchObject({ ...first, totals: { turns: turns + 1 } });
    goneOn.push(wentOn(later));
  }
  expect(goneOn).toEqual([false, true]);
});

test.each([
  ['a key on a long first line', `use eyJ${'a'.repeat(20)}.${'b'.repeat(2000)}.${'c'.repeat(20)}\nnow`, 'use ***'],
  ['a key after many blank lines', `${' \n'.repeat(300)}sk-${'a1B'.repeat(20)}\nnow`, '*** now'],
  [
    'a private key',
    `-----BEGIN PRIVATE KEY-----\n${`${'aB3x'.repeat(16)}\n`.repeat(25)}`,
    '-----BEGIN PRIVATE KEY----- ***',
  ],
  ['a run of blanks', ' a\t\r\n b\u00a0c ', 'a b c'],
  ['the end of 81 characters', '🫐'.repeat(81), `${'🫐'.repeat(79)}…`],
  ['no part of 80 characters', '🫐'.repeat(80), '🫐'.repeat(80)],
])("%s stays out of a prompt's label", async (_, prompt, label) => {
  const world = scratch();
  WRITERS['claude-code'](world, [{ prompt }, { id: 'm', usage: { input: 1, output: 1 } }]);
  expect((await report(world, 'claude-code')).groups[0].label).toBe(label);
});

test("a line that was still being written leaves no name in tune's evidence once it is whole", async () => {
  const world = scratch();
  const lines = jsonLines([...claudeLines(story(2)), { type: 'other', name: 'only-mentioned', more: 'words' }]);
  const whole = `{"type":"assistant","name":"torn-for-good\n${lines}`;
  async function tornNames(text) {
    world.write('~/.claude/projects/p/s.jsonl', text);
    const { observed } = await observe({ env: world.env, dir: world.dir }, { wholeLog: false });
    return observed.evidence[0].damage.names;
  }
  expect(await tornNames(whole.slice(0, -8))).toEqual(['torn-for-good', 'only-mentioned']);
  expect(await tornNames(whole)).toEqual(['torn-for-good']);
});

test("a report of progress hides no turn, and a subagent's earlier lines in it do not count twice", async () => {
  const world = scratch();
  const answer = (id, calls) =>
    claudeLines([{ id, usage: { input: 100, output: 7 }, calls }]).find(({ message }) => message?.id);
  const hook = { type: 'progress', data: { type: 'hook_progress' } };
  const data = {
    message: answer('helper'),
    normalizedMessages: [answer('earlier')],
    type: 'agent_progress',
    prompt: 'Say ,"agentId":"y"}} and stop',
    agentId: 'x',
  };
  const asArguments = { message: answer('own', [{ id: 'c', tool: 'Send', args: hook }]).message, type: 'assistant' };
  world.write(
    '~/.claude/projects/p/s.jsonl',
    `${jsonLines([hook, { type: 'file-history-snapshot' }, { type: 'progress', data }, asArguments])}${JSON.stringify(hook).slice(0, -2)}{"parentUuid":null}\n`,
  );
  const { totals, subagents, skipped } = await report(world, 'claude-code');
  expect([totals.turns, subagents.count, skipped]).toEqual([2, 1, 1]);
});
