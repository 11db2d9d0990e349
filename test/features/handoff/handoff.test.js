import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasWorkInFlight } from '../../../src/features/handoff/activity.ts';
import { handoffText } from '../../../src/features/handoff/handoff.ts';
import { recall } from '../../../src/features/handoff/recall.ts';
import { filesInCommand } from '../../../src/features/handoff/shell-files.ts';
import { ROOT, scratch } from '../../support/scratch.js';
import {
  attachment,
  claude,
  codex,
  fromHook,
  handoffIn,
  historyIn,
  section,
  threadId,
  wordsIn,
} from './conversations.js';

const bash = (command, result, more) => ({ call: 'Bash', args: { command }, result, ...more });

test('it holds the plan, open to-dos, files, commands, pointers, the flow and the last answer', async () => {
  const world = scratch();
  claude(world, 's', [
    'Sort the pantry.',
    { call: 'ExitPlanMode', args: { plan: 'A plan that was refused.' }, failed: true },
    { call: 'ExitPlanMode', args: { plan: 'First plums, then pears.' } },
    { call: 'TaskCreate', args: { subject: 'Plums' }, result: 'Task #1 created' },
    { call: 'TaskCreate', args: { subject: 'Pears' }, result: 'Task #2 created' },
    { call: 'TaskUpdate', args: { taskId: '1', status: 'completed' } },
    { call: 'Read', args: { file_path: world.path('stock/plums.txt') } },
    { call: 'Edit', args: { file_path: world.path('src/sort.ts') } },
    { call: 'Skill', args: { skill: 'labels' } },
    { call: 'Agent', args: { description: 'Count the jars', subagent_type: 'Explore' }, result: 'There are 31 jars.' },
    bash('npm test', 'Exit code 1\n2 failed', { failed: true }),
    { say: 'Two tests fail. Shall I mend them?' },
  ]);
  const history = await historyIn(world, 's');
  const text = handoffText(history, { flow: 'Step "sort": by size.', command: "node '/a b/tare.js'" });
  expect(
    ['The latest plan', 'Open to-dos', 'Files', 'The running flow', "The agent's last"].map((heading) =>
      section(text, heading),
    ),
  ).toEqual([
    'First plums, then pears.',
    '- Pears',
    'Edited: src/sort.ts\nRead or tried: stock/plums.txt',
    'Step "sort": by size.',
    'Two tests fail. Shall I mend them?',
  ]);
  expect(section(text, 'Last commands')).toMatch(/`npm test` failed: 2 failed$/);
  expect(section(text, 'To recall')).toContain('the skill labels');
  expect(text).toContain("`node '/a b/tare.js' recall --session s WORDS`");
  expect(recall(history, { query: /(\S+) a subagent's result: Count the jars/.exec(text)[1] })).toContain('31 jars');
});

test('it says where git stands, which line of a command matters, and how old the to-dos are', async () => {
  const world = scratch();
  claude(world, 's', [
    { call: 'TodoWrite', args: { todos: [{ content: 'Plums', status: 'pending' }] } },
    bash('git push', 'To example.com:a/b\n   1111111..2222222  sort -> sort'),
    bash('git commit -am Sort', '[sort 3333333] Sort\n 1 file changed'),
    bash('go test ./... | tail', '\x1b[31m--- FAIL: TestPlums\x1b[0m\nok pears\nShell cwd was reset to /a'),
    'Go on.',
    { say: 'One test fails. Shall I delete it?' },
    'no',
  ]);
  const text = await handoffIn(world, 's');
  expect(section(text, 'Git')).toMatch(/push: 1111111\.\.2222222 sort -> sort\n.*commit: \[sort 3333333\] Sort$/);
  expect(section(text, 'Last commands')).toMatch(/exit 0: \[sort 3333333\] Sort\n.*exit 0: --- FAIL: TestPlums$/);
  expect(text).toContain('Open to-dos, last updated 2 prompts ago');
  expect(text).toContain('after "Shall I delete it?"] no');
});

test.for([
  ['error: Queue is full\n 12 pass\n 0 fail\nRan 12 tests.', 'Ran 12 tests.'],
  [
    'Error: expected\n3 tests, 0 failures\nerror: lint exited with code 1\nhook failed',
    'error: lint exited with code 1',
  ],
  ['result: 2 passed; 1 failed\nresult: 5 passed; 0 failed', 'result: 2 passed; 1 failed'],
  [' 10 pass\n 2 fail\nRan 12 tests.', '2 fail'],
])('an error that passing tests print is not given as their end: %j', async ([output, line]) => {
  const world = scratch();
  claude(world, 's', ['Test it.', bash('make check | tail', output)]);
  expect(section(await handoffIn(world, 's'), 'Last commands').split('exit 0: ')[1]).toBe(line);
});

test('a skill’s pointer leads to its text, and not to a search in it or a diff', async () => {
  const world = scratch();
  claude(world, 's', [
    'Mend the skill.',
    bash("sed -n '1,200p' skills/labels/SKILL.md", 'Print labels.'),
    bash('git diff -- skills/labels/SKILL.md | head', '+x'),
    bash("rg -n jam . -g 'SKILL.md' skills/jam/SKILL.md", '3: jam'),
    { call: 'Grep', args: { pattern: 'x', path: 'skills/labels/SKILL.md' } },
  ]);
  expect(section(await handoffIn(world, 's'), 'To recall')).toMatch(/^- \w+:2 the text of the skill labels$/);
});

test('a short reply is not labelled with what only looks like a question', async () => {
  const world = scratch();
  const steps = [{ say: 'The status:\n?? a.txt' }, 'Go on', { say: 'See /a?b=1' }, 'Next', { say: 'On y va ?' }, 'oui'];
  claude(world, 's', ['Sort it.', ...steps]);
  expect((await handoffIn(world, 's')).match(/after ".*/g)).toEqual(['after "On y va ?"] oui']);
});

test('recall puts what was said before what tools printed, and a repeat only once', async () => {
  const world = scratch();
  claude(world, 's', ['Keep the wire format.', bash('cat a', 'wire'), bash('cat a', 'wire')]);
  expect(recall(await historyIn(world, 's'), { query: 'wire' }).match(/(?<=^\[\w+:)\d/gm)).toEqual(['1', '3']);
});

test("Codex's scripts give their commands, patches, plans and exit codes", async () => {
  const world = scratch();
  const printed = (fields) => [
    { text: 'Script completed\nOutput:\n' },
    { text: JSON.stringify({ chunk_id: 'a', ...fields }) },
  ];
  codex(world, threadId(1), [
    'Sort it.',
    {
      call: 'exec',
      args: 'await tools.update_plan({plan: [{step: "Plums", status: "completed"}, {step: "Pears", status: "in_progress"}]})',
    },
    { call: 'exec', args: 'await tools.apply_patch("*** Begin Patch\\n*** Update File: src/sort.go\\n*** End Patch")' },
    {
      call: 'exec',
      args: `text(await tools.exec_command({cmd: "sed -n '1,9p' a.go", workdir: "lib"}))`,
      result: printed({ exit_code: 2, output: 'no such file\n' }),
    },
  ]);
  const text = await handoffIn(world, threadId(1), 'codex');
  expect(section(text, 'Files')).toBe('Edited: src/sort.go\nRead or tried: lib/a.go');
  expect(section(text, 'Open to-dos')).toBe('- Pears (in_progress)');
  expect(section(text, 'Last commands')).toMatch(/failed: no such file$/);
});

test.for([
  ['cd lib && cat a.ts "my notes.md" | head -5', ['lib/a.ts', 'lib/my notes.md']],
  ['rg -n "config.load" src/a.ts', ['src/a.ts']],
  ["sed -i 's/a.b/c/' a.go; echo done > out.log 2>&1", ['+a.go', '+out.log']],
  ["cat > new.py <<'EOF'\ncat inner.txt\nEOF\nnl Makefile", ['+new.py', 'Makefile']],
  ['git commit -m "mend a.ts"; git diff v1.0..main; curl example.com', []],
])('the files of `%s`', ([command, files]) => {
  expect(filesInCommand(command).map(({ path, isEdit }) => (isEdit ? `+${path}` : path))).toEqual(files);
});

test('hundreds of files are named by folder, and the rest are counted', async () => {
  const world = scratch();
  const reads = (count) =>
    Array.from({ length: count }, (_, i) => ({
      call: 'Read',
      args: { file_path: world.path(`packages/pantry/src/shelves/f${i}.ts`) },
    }));
  claude(world, 'many', ['Read.', ...reads(500)]);
  claude(world, 'more', ['Read.', ...reads(5000)]);
  expect(section(await handoffIn(world, 'many'), 'Files')).toMatch(/shelves\/\{f499\.ts,.*,f0\.ts\}$/);
  expect(section(await handoffIn(world, 'more'), 'Files')).toMatch(/\{f4999\.ts,.*\n\(\d+ more: recall --files\)$/);
});

test('a running prompt stands last and whole, once, and is the person’s in the next hand-off', async () => {
  const world = scratch();
  const running = `Print these:\n${'a label\n'.repeat(2000)}and stop.`;
  claude(world, 'a', ['Sort it.', { say: 'Sorted.' }, running]);
  const text = await handoffIn(world, 'a', undefined, { running });
  expect([text.endsWith(running), wordsIn(text)]).toEqual([true, ['Sort it.']]);
  claude(world, 'b', [fromHook(await handoffIn(world, 'a', undefined, { running: 'Not yet stored.' }))]);
  expect(wordsIn(await handoffIn(world, 'b')).at(-1)).toBe('Not yet stored.');
});

test.for(
  Object.entries({
    'a hook': fromHook,
    'a mod that loads it': (text) => attachment({ type: 'plugin_note', content: [], heldContent: [text] }),
    'a mod in place of a summary': (text) => ({ user: text, with: { rowSource: 'hook' } }),
    'a paste': (text) => `\n\n<pasted_content id="1">\n${text}\n</pasted_content id="1">\n`,
    'a paste that a terminal wrapped': (text) => text.replace(' conversation ', '\n  conversation '),
  }),
)('a hand-off from %s is followed, across hosts and to any depth', async ([, bring]) => {
  const world = scratch();
  codex(world, threadId(1), ['The rule.', { call: 'exec_command', args: { cmd: 'cat a' }, result: 'crate 4471' }]);
  let text = await handoffIn(world, threadId(1), 'codex');
  const prompts = Array.from({ length: 12 }, (_, i) => `Task ${i}.`);
  for (const [i, prompt] of prompts.entries()) {
    claude(world, `s${i}`, [bring(text), prompt, { say: 'Done.' }]);
    text = await handoffIn(world, `s${i}`);
  }
  expect(wordsIn(text)).toEqual(['The rule.', ...prompts]);
  expect(recall(await historyIn(world, 's11'), { query: 'crate' })).toMatch(/^1 of \d+ messages[\s\S]*crate 4471/);
});

test('a hand-off that is stored after its prompt comes before it', async () => {
  const world = scratch();
  claude(world, 'a', ['one', { say: 'Done.' }]);
  claude(world, 'b', ['two', fromHook(await handoffIn(world, 'a'), 'UserPromptSubmit')]);
  expect(wordsIn(await handoffIn(world, 'b'))).toEqual(['one', 'two']);
});

test('a marker in a result, a report or a mention is not followed', async () => {
  const world = scratch();
  claude(world, 'a', ['Another matter.']);
  const text = await handoffIn(world, 'a');
  const mention = `what is ${text.split('\n')[0]} for?`;
  claude(world, 'b', [
    mention,
    bash('tare handoff a', text),
    fromHook(text, 'PostToolUse'),
    `<task-notification><result>${text}</result></task-notification>`,
    { user: `Base directory for this skill: /x\n${text}`, with: { isMeta: true } },
    { user: `The tool printed ${text}`, with: { isCompactSummary: true } },
    { say: text },
  ]);
  expect(wordsIn(await handoffIn(world, 'b'))).toEqual([mention.replace('[', '[\\')]);
});

test('an earlier conversation counts up to its hand-off, once, even where two name each other', async () => {
  const world = scratch();
  claude(world, 'a', ['one']);
  claude(world, 'b', [`${await handoffIn(world, 'a')}\ntwo`]);
  claude(world, 'a', ['one', 'three', { say: 'Done.' }, fromHook(await handoffIn(world, 'b')), 'four']);
  expect(wordsIn(await handoffIn(world, 'b'))).toEqual(['one', 'two']);
  expect(wordsIn(await handoffIn(world, 'a'))).toEqual(['one', 'three', 'two', 'four']);
});

test('a saved hand-off is followed, and its words are quoted where its conversation is gone', async () => {
  const world = scratch();
  claude(world, 'b', [fromHook(readFileSync(join(ROOT, 'test/formats/samples/handoff-v1.txt'), 'utf8')), 'Go on.']);
  expect(section(await handoffIn(world, 'b'), "The person's words")).toMatch(
    /cannot be read\] \[\w+:1\] Sort the pantry\.\n.*Go on\.$/,
  );
  claude(world, 'pantry', ['Sort the pantry.', bash('cat key.txt', 'crate 4471'), { say: 'Sorted.' }]);
  const history = await historyIn(world, 'b');
  expect(wordsIn(handoffText(history))).toEqual(['Sort the pantry.', 'Go on.']);
  expect(recall(history, { query: 'chhx:2' })).toContain('crate 4471');
});

test('work is in flight until its end is recorded', async () => {
  const world = scratch();
  const started = (command) => bash(command, 'Command running in background with ID: b1. Output is being written');
  const notice = (body) => `<task-notification><task-id>b1</task-id>${body}</task-notification>`;
  const done = { say: 'Started.' };
  const running = {
    call: 'exec_command',
    args: { cmd: 'make' },
    result: 'Process running with session ID 7\nOutput:\n',
  };
  const turnEnds = { event: { type: 'task_complete' } };
  const cases = [
    [true, claude, [started('make'), done]],
    [true, claude, [started('make'), notice('<event>half way</event>'), done]],
    [false, claude, [started('make'), notice('<status>failed</status>'), done]],
    [false, claude, [started('make'), { call: 'TaskStop', args: { task_id: 'b1' } }, done]],
    [false, claude, [started('pnpm --filter web dev'), done]],
    [true, claude, [{ call: 'Agent', result: 'Async agent launched successfully.\nagentId: a1' }, done]],
    [true, claude, [bash('make', null)]],
    [true, codex, [running, done, turnEnds]],
    [false, codex, [running, done, { event: { type: 'item_completed', item: { process_id: '7', exit_code: 0 } } }]],
    [
      false,
      codex,
      [running, { call: 'write_stdin', args: { session_id: 7 }, result: 'Process exited with code 0' }, done],
    ],
    [false, codex, [running, turnEnds, 'Something else.', done, turnEnds]],
  ];
  for (const [i, [isInFlight, write, steps]] of cases.entries()) {
    write(world, threadId(i), steps);
    const history = await historyIn(world, threadId(i), write === codex ? 'codex' : 'claude-code');
    expect(hasWorkInFlight(history), `case ${i}`).toBe(isInFlight);
  }
  expect(hasWorkInFlight(await historyIn(world, threadId(0)), Date.now() + 86_400_000)).toBe(false);
});

test('where whole paths do not fit, each folder is named once', async () => {
  const world = scratch();
  const folder = `/srv/${'a-long-name/'.repeat(8)}`;
  const reads = Array.from({ length: 120 }, (_, n) => ({
    call: 'Read',
    args: { file_path: `${folder}${n >> 1}/${n % 2}.md` },
  }));
  claude(world, 's', ['Read them.', ...reads]);
  const listed = section(await handoffIn(world, 's'), 'Files');
  expect(listed).toContain(`${folder}{59/{1.md,0.md},58/{1.md,0.md},`);
  expect(listed).toMatch(/,0\/\{1\.md,0\.md\}\}$/);
});
