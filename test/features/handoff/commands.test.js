import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CONVERSATION_HOSTS } from '../../../src/features/handoff/conversations.ts';
import { TRANSCRIPT_HOSTS } from '../../../src/hosts/transcripts/readers.ts';
import { scratch } from '../../support/scratch.js';
import { claude, codex, fromHook, handoffIn, threadId } from './conversations.js';

const found = (result) => ({ call: 'Bash', args: { command: 'cat key.txt' }, result });
const pointerIn = (text) => /(\w{4}:\d+) `cat key/.exec(text)[1];

test("with no id, the conversation is the one that runs the command, or this project's latest with any work", async () => {
  const world = scratch();
  const files = [
    claude(world, 'old', ['Old work.']),
    codex(world, threadId(1), ['Newer work.']),
    codex(world, threadId(2), ['A subagent’s task.'], { source: { subagent: {} } }),
    claude(world, 'cleared', ['<command-name>/clear</command-name>']),
    claude(world, 'elsewhere', ['Other work.'], world.path('~/other')),
  ];
  for (const [i, file] of files.entries()) utimesSync(file, 1e9 + i, 1e9 + i);
  const chosen = await Promise.all([
    world.json(['handoff']),
    world.json(['handoff', '--host', 'claude-code']),
    world.json(['recall', 'work'], { env: { CLAUDE_CODE_SESSION_ID: 'old' } }),
    world.json(['handoff', 'else']),
  ]);
  expect(chosen.map(({ session }) => session)).toEqual([threadId(1), 'old', 'old', 'elsewhere']);
});

test("recall reads its own project's conversations, from worktrees and subfolders too, and no others", async () => {
  const world = scratch();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], {
      cwd: world.dir,
      env: world.env,
      stdio: 'pipe',
    });
  const [tree, other] = [world.path('~/tree'), world.path('~/other')];
  git('init');
  git('commit', '--allow-empty', '-m', 'Start');
  git('worktree', 'add', tree);
  for (const folder of [other, world.path('src'), world.path('~/plain')]) mkdirSync(folder);
  claude(world, 'theirs', ['Their rule.', found('their key 9001\nend')], other);
  claude(world, 'home', ['At home.', found('their key 9001\nend')], world.home);
  const theirs = await handoffIn(world, 'theirs');
  claude(world, 'ours', [fromHook(theirs), 'Our rule.', found('our key 4471')], tree);

  world.write('~/other/.git/HEAD', '');
  world.write('~/posing/.git', `gitdir: ${other}/.git/worktrees/posing`);
  const recall = (args, cwd = world.path('src'), env = {}) => world.tare(['recall', ...args], { cwd, env });
  const [own, ...refused] = await Promise.all([
    recall(['--session', 'ours', 'key']),
    recall(['--session', 'theirs', 'key']),
    recall([pointerIn(theirs)]),
    recall(['key'], undefined, { CLAUDE_CODE_SESSION_ID: 'theirs' }),
    recall(['--session', 'theirs', 'key'], world.root),
    recall(['--session', 'theirs', 'key'], world.path('~/posing')),
    recall(['--session', 'home', 'key'], world.path('~/plain')),
  ]);
  expect(own.stdout).toContain('our key 4471');
  for (const { stdout } of [own, ...refused]) expect(stdout).not.toContain('9001');
  expect(refused[0]).toMatchObject({ code: 2, stderr: expect.stringContaining('no conversation of the project') });
});

test('a pointer needs no id, gives all of a long result in pages, and nothing is written', async () => {
  const world = scratch();
  const lines = Array.from({ length: 1500 }, (_, i) => `jar ${i} 🍯`).join('\n');
  utimesSync(claude(world, 'a', ['Count.', found(lines)]), 1e9, 1e9);
  claude(world, 'later', ['Other work.']);
  const before = readdirSync(world.root, { recursive: true });
  const pointer = pointerIn(await handoffIn(world, 'a'));
  const pages = await Promise.all([1, 2, 3].map((page) => world.tare(['recall', pointer, '--page', `${page}`])));
  expect(pages[0].stdout).toContain('ask again with --page 2');
  expect(
    pages
      .slice(0, 2)
      .map(({ stdout }) => stdout.replace(/^.*\n|\n\(Page.*\n$/g, ''))
      .join(''),
  ).toContain(lines);
  expect(pages[2]).toMatchObject({ code: 2, stderr: expect.stringContaining('The last is page 2') });
  expect(readdirSync(world.root, { recursive: true })).toEqual(before);
});

test('secrets are masked, also where a clip would part them, and cannot be searched for', async () => {
  const world = scratch();
  const [token, own] = [`ghp_${'a1B2'.repeat(9)}`, 'Zq81xLp0Wm77Tt3k'];
  claude(world, 's', [
    `Use ${token} and DB_PASSWORD=hunter2secret. ${`${token} `.repeat(600)}`,
    { call: 'Bash', args: { command: `curl -H "Authorization: Bearer ${token}" x` }, result: `the value is ${own}` },
    { call: 'mcp__db__connect', args: { password: 'correct horse' } },
    { say: `It is ${token}.` },
  ]);
  const env = { SHOP_API_KEY: own };
  const { text } = await world.json(['handoff'], { env });
  const tag = /such as (\w{4}):/.exec(text)[1];
  const queries = [`${tag}:1-4`, '--person', 'curl', 'ghp_a1', 'horse'];
  const answers = await Promise.all(queries.map((query) => world.json(['recall', query], { env })));
  for (const shown of [text, ...answers.slice(0, 3).map((answer) => answer.text)])
    expect(shown).not.toMatch(/a1B2|hunter2|Zq81|horse/);
  for (const answer of answers.slice(3)) expect(answer.text).toMatch(/^Nothing/);
});

test('a wrong id, host, pointer or limit says what is wrong', async () => {
  const world = scratch();
  const empty = await world.tare(['handoff']);
  claude(world, 'ab1', ['One.']);
  claude(world, 'ab2', ['Two.']);
  const tag = /such as (\w{4}):/.exec(await handoffIn(world, 'ab1'))[1];
  const cases = [
    [['handoff', 'ab'], 'ab1'],
    [['handoff', 'zz'], 'starts with "zz"'],
    [['handoff', '--host', 'cursor'], 'can be read for claude-code'],
    [['handoff', '--limit', '10'], '2000 characters or more'],
    [['recall'], 'give one of'],
    [['recall', `${tag}:9`], `has ${tag}:1 to ${tag}:1`],
  ];
  expect(empty).toMatchObject({ code: 2, stderr: expect.stringContaining('no host has stored a conversation') });
  for (const [args, says] of cases)
    expect(await world.tare(args), args.join(' ')).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
});

test('an unreadable transcript is refused, and a torn line is owned up to', async () => {
  const world = scratch();
  world.write('~/.claude/projects/p/changed.jsonl', '[{"type": "user"}]');
  appendFileSync(claude(world, 'torn', ['One.']), '{"type": "user", "mess');
  expect(await world.tare(['handoff', 'changed'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no message that tare can read'),
  });
  expect(await handoffIn(world, 'torn')).toContain('could not be read: 1.');
});

test('every host whose transcripts are read gives their text too', () => {
  expect(CONVERSATION_HOSTS).toEqual(TRANSCRIPT_HOSTS);
});
