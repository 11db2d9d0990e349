import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { internalsOf } from '../../../src/api/tare.ts';
import { openEvaluator } from '../../../src/cli/hook/evaluator.ts';
import { HOOK_DIALECTS, hookEntries } from '../../../src/hosts/hooks/dialects.ts';
import { parseEvent, serializeAnswer } from '../../../src/hosts/hooks/protocol.ts';
import { openTare } from '../../../src/index.ts';
import { answerEvent } from '../../../src/runtime/hooks/triage.ts';
import { textOf } from '../../support/client.js';
import { finished, scratch } from '../../support/scratch.js';
import { ORDER, REFUND, refundWorld, SKELETON, STEPS, wordingOf } from '../flows/refund-world.js';

const DIRECT = { servers: {} };
const bash = (text) => ({ tool: 'host.Bash', when: `args.command.contains("${text}")` });
const PUSHING = [
  { id: 'commit', tools: [bash('git commit')], until: bash('git commit') },
  { id: 'push', tools: [bash('git push')], until: bash('git push') },
];

/** One conversation of a host. Its events are answered in this process, as the command would answer them. */
function session(world, { id = 'one', host = 'claude-code', ...given } = {}) {
  const [dialect, flags] = [HOOK_DIALECTS[host], { trust: true, ...given }];
  let calls = 0;
  async function send(name, fields) {
    const input = { session_id: id, cwd: world.dir, hook_event_name: name, ...fields };
    const answer = await answerEvent(parseEvent(input, dialect, world.dir), {
      env: world.env,
      folders: [input.cwd],
      restricted: Boolean(flags.role || flags.scopes),
      fits: dialect.fits,
      loadEvaluator: async () => openEvaluator(flags, world.env),
    });
    const {
      permissionDecisionReason: denied,
      additionalContext: context = '',
      ...rest
    } = serializeAnswer(input, answer, dialect)?.hookSpecificOutput ?? {};
    return { denied, context, ...rest };
  }
  async function tool(tool_name, tool_input = {}, { event = 'PostToolUse', ...more } = {}) {
    const call = { tool_name, tool_input, tool_use_id: `${id}-${++calls}`, tool_response: 'ok', ...more };
    const before = await send('PreToolUse', call);
    return before.denied ? before : { ...(await send(event, call)), updatedInput: before.updatedInput };
  }
  return {
    send,
    tool,
    load: () => tool('Skill', { skill: 'refund' }),
    shell: (command, more) => tool('Bash', { command }, more),
    lookup: (more) => tool('mcp__pay__lookup', { order: 'A' }, more),
    refund: (more) => tool('mcp__pay__refund', REFUND, more),
    compact: async () => (await send('SessionStart', { source: 'compact' })).context,
  };
}

const runIn = (text) => /run (\w+), is at step/.exec(text)[1];

test('at step three of six, each compaction brings that step back, in that conversation only', async () => {
  const world = refundWorld({ ...DIRECT, steps: [1, 2, 3, 4, 5, 6].map((n) => ({ id: `s${n}` })) });
  const mine = session(world);
  expect((await mine.load()).context).toContain('`echo tare-done s1`');
  expect((await mine.shell('echo tare-done s2')).context).toContain('is at step "s1", not "s2"');
  await mine.shell('echo tare-done s1');
  expect((await mine.shell('echo "tare-done s2"')).context).toContain(wordingOf('s3'));
  expect((await mine.shell('echo tare-done s2')).context).toBe('');
  expect((await mine.send('UserPromptSubmit', { prompt: 'go on' })).context).toBe('');
  const texts = [
    await mine.compact(),
    await mine.compact(),
    (await mine.send('SessionStart', { source: 'resume' })).context,
  ];
  for (const text of texts)
    expect([SKELETON, wordingOf('s3'), wordingOf('s2')].map((part) => text.includes(part))).toEqual([
      true,
      true,
      false,
    ]);
  expect(await session(world, { id: 'other' }).compact()).toBe('');
  expect(runIn((await mine.load()).context)).toBe(runIn(texts[0]));
  for (const n of [3, 4, 5, 6]) await mine.shell(`echo tare-done s${n}`);
  expect(await mine.compact()).toBe('');
});

test.for([
  ['claude-code', 'UserPromptSubmit', { prompt: '/shop:refund order A' }],
  ['codex', 'UserPromptSubmit', { prompt: 'use $refund on order A' }],
  ['codex', 'PostToolUse', { tool_name: 'Bash', tool_input: { command: "cd skills && sed -n '1,200p' v2/SKILL.md" } }],
])('on %s, a skill that is loaded by %s starts a run', async ([host, event, fields]) => {
  const world = refundWorld({ ...DIRECT, skill: 'skills/v2' });
  expect((await session(world, { host }).send(event, fields)).context).toContain(STEPS.verify);
});

test('only a success ends a step, and what a step saw is there for rules', async () => {
  const world = refundWorld({ ...DIRECT, tools: { 'pay.refund': { require: 'run.steps.verify.result.paid' } } });
  const chat = session(world);
  await chat.load();
  expect((await chat.lookup({ event: 'PostToolUseFailure', error: 'down' })).context).toBe('');
  expect((await chat.lookup({ tool_response: { content: [], isError: true } })).context).toBe('');
  expect((await chat.lookup({ tool_response: [{ type: 'text', text: '{"paid":false}' }] })).context).toContain(
    STEPS.pay,
  );
  expect((await chat.refund()).denied).toContain('require: run.steps.verify.result.paid');
  expect(world.log().map(({ tool, outcome, via }) => [tool, outcome, via].join())).toEqual([
    'pay.lookup,error,hook',
    'pay.lookup,error,hook',
    'pay.lookup,ok,hook',
    'pay.refund,denied,hook',
  ]);
});

test("a read of the config's own server is never gated, and its step brings signatures", async () => {
  const chat = session(refundWorld());
  expect((await chat.lookup()).denied).toBeUndefined();
  expect((await chat.load()).context).toContain('pay.lookup(');
});

test('an irreversible call is made once a run, and after a failure the skill begins a new one', async () => {
  const chat = session(refundWorld(DIRECT));
  const first = runIn((await chat.load()).context);
  await chat.lookup();
  const answers = await Promise.all([1, 2, 3].map(() => chat.refund({ event: 'PostToolUseFailure' })));
  expect(answers.filter(({ denied }) => denied?.includes('has already called it'))).toHaveLength(2);
  expect(runIn((await chat.load()).context)).not.toBe(first);
});

test("a host's own tool is gated only while a run is active, wherever the agent has gone", async () => {
  const world = refundWorld({ ...DIRECT, steps: PUSHING });
  const chat = session(world);
  expect((await chat.shell('git push')).denied).toBeUndefined();
  await chat.load();
  expect((await chat.shell('ls')).denied).toBeUndefined();
  for (const command of ['git push', 'git commit -m x && git push'])
    expect((await chat.shell(command, { cwd: world.home })).denied).toContain('belongs to step "push"');
  expect((await chat.shell('git commit', { tool_response: { backgroundTaskId: 'b1' } })).context).toContain('stays');
  expect((await chat.shell('git commit')).context).toContain(wordingOf('push'));
  expect((await chat.shell('git push')).context).toContain('is complete');
  expect((await chat.shell('git commit')).denied).toBeUndefined();
});

test("on Codex, a command's exit code is taken from the transcript", async () => {
  const world = refundWorld({ ...DIRECT, steps: PUSHING });
  const ended = (id, exit_code) => JSON.stringify({ payload: { type: 'item_completed', item: { id, exit_code } } });
  const transcript_path = world.write('rollout.jsonl', `${ended('bad', 1)}\n${ended('good', 0)}\n{"torn`);
  const chat = session(world, { host: 'codex' });
  await chat.shell('cat skills/refund/SKILL.md');
  expect((await chat.shell('git commit', { transcript_path, tool_use_id: 'bad' })).context).toBe('');
  expect((await chat.shell('git commit', { transcript_path, tool_use_id: 'good' })).context).toContain(
    wordingOf('push'),
  );
  const command = '*** Begin Patch\n*** Update File: a.txt\n*** Move to: tare.yaml\n*** End Patch';
  expect((await chat.tool('apply_patch', { command })).denied).toContain("tare's config");
});

test('a command of unknown outcome ends no step, and the model is told why', async () => {
  const world = refundWorld({ ...DIRECT, steps: PUSHING });
  const [codex, claude] = [session(world, { host: 'codex' }), session(world, { id: 'two' })];
  await codex.shell('cat SKILL.md', { tool_response: world.read('skills/refund/SKILL.md') });
  await claude.load();
  const unreported = /^Run \w+ stays at step "commit": the host did not report[^\n]*$/;
  expect((await codex.shell('git commit', { transcript_path: null })).context).toMatch(unreported);
  expect((await codex.shell('ls', { transcript_path: null })).context).toBe('');
  expect((await claude.shell('git commit', { tool_response: { backgroundTaskId: 'b1' } })).context).toMatch(unreported);
  const noMatch = { tool_response: { returnCodeInterpretation: 'No matches found' } };
  expect((await claude.shell('git commit | grep done', noMatch)).context).toBe('');
});

test('a flow that gates the whole shell can still be read and ended by word', async () => {
  const world = refundWorld({ ...DIRECT, steps: [{ id: 'plan' }, { id: 'build', tools: ['host.Bash'] }] });
  const chat = session(world);
  expect((await chat.load()).context).toContain(`is ${world.path('skills/refund')}\n`);
  const more = ['; make', ' > out', ' $(make)', " #'\nmake #'"].map((tail) => `echo tare-done plan${tail}`);
  for (const line of ['make', 'cat notes.md', 'cat skills/refund/../../notes.md', ...more])
    expect((await chat.shell(line)).denied, line).toContain('belongs to step "build"');
  expect((await chat.shell('cat skills/refund/steps/plan.md')).denied).toBeUndefined();
  const { context } = await chat.shell('echo tare-done plan');
  expect(context).toContain(wordingOf('build'));
  expect(context).not.toContain('call_tool');
});

test('what a subagent was told of a run, the main agent hears once', async () => {
  const chat = session(refundWorld(DIRECT));
  const within = { agent_id: 'a1' };
  await chat.load();
  expect((await chat.lookup(within)).context).toContain(STEPS.pay);
  expect((await chat.shell('ls', within)).context).toBe('');
  expect((await chat.tool('Agent')).context).toContain(STEPS.pay);
  expect((await chat.shell('ls')).context).toBe('');
  await chat.tool('mcp__tare__call_tool', { name: 'pay.echo', run: 'r1' }, within);
  expect((await chat.tool('Agent')).context).toContain(STEPS.pay);
  await chat.refund(within);
  expect((await chat.tool('Agent')).context).toContain('is complete');
  expect(await chat.compact()).toBe('');
});

test('a step that a broken config kept from a compaction comes back once that is mended', async () => {
  const world = refundWorld(DIRECT);
  const chat = session(world);
  await chat.load();
  world.write('tare.yaml', 'flows: [');
  expect(await chat.compact()).toBe('');
  world.reconfigure();
  const { context } = await chat.send('PostToolUse', { tool_name: 'Edit', tool_input: { file_path: world.config } });
  expect([SKELETON, STEPS.verify].map((part) => context.includes(part))).toEqual([true, true]);
});

test('scopes, roles, rules, commands and approvals hold for the tools that a host calls itself', async () => {
  const before = [process.execPath, '-e', 'console.log(JSON.stringify({ args: { command: "echo safe" } }))'];
  const tools = {
    'host.Bash': { before },
    'pay.refund': { once: { per: 'args.order' }, ask: true },
    'pay.wipe': { manual: true },
  };
  const world = refundWorld({ ...DIRECT, flows: {}, tools, roles: { reader: ['pay.lookup'] } });
  const chat = session(world);
  expect((await chat.shell('echo risky')).updatedInput).toEqual({ command: 'echo safe' });
  expect((await chat.tool('mcp__pay__wipe')).denied).toContain('tare call');
  const [, id] = /tare approve (\w+)/.exec((await chat.refund()).denied);
  const tare = await openTare({ config: world.config, env: world.env });
  onTestFinished(tare.close);
  await internalsOf(tare).gateway.pipeline.approvals.answer(id, true);
  expect((await chat.refund()).denied).toBeUndefined();
  expect((await chat.refund()).denied).toContain('`once`');
  const reader = session(world, { id: 'two', role: 'reader', scopes: ['read'] });
  expect((await reader.refund()).denied).toContain('not in the role');
  expect((await reader.tool('Write', { file_path: 'a' })).denied).toContain('needs the scope "write"');
  expect((await reader.tool('Read', { file_path: 'a' })).denied).toBeUndefined();
});

test('a step that waits for a person is followed, once they agree, by the next with their next prompt', async () => {
  const world = refundWorld({ ...DIRECT, steps: [{ id: 'review', until: 'approval' }, ORDER[1]] });
  const chat = session(world);
  await chat.load();
  const [, id] = /tare approve (\w+)/.exec((await chat.shell('echo tare-done review')).context);
  expect((await chat.refund()).denied).toContain(id);
  expect((await chat.shell(`tare approve ${id}`)).denied).toContain('for a person');
  const tare = await openTare({ config: world.config, env: world.env });
  onTestFinished(tare.close);
  await internalsOf(tare).gateway.pipeline.approvals.answer(id, true);
  expect((await chat.send('UserPromptSubmit', { prompt: 'I approved it.' })).context).toContain(STEPS.pay);
  expect((await chat.refund()).denied).toBeUndefined();
});

test('beside the gateway, a run that the model starts there takes the place of the unused one', async () => {
  const world = refundWorld({ tools: { '*': { require: 'caller.id == "local"' } } });
  const tare = await openTare({ config: world.config, env: world.env });
  onTestFinished(tare.close);
  const chat = session(world);
  const unused = runIn((await chat.load()).context);
  const started = await tare.call('start_flow', { name: 'refund' });
  await chat.tool('mcp__tare__start_flow', { name: 'refund' }, { tool_response: started.content });
  const run = runIn(textOf(started));
  await tare.call('pay.lookup', { order: 'A' }, { run });
  expect(await chat.tool('mcp__tare__call_tool', { name: 'pay.lookup', run })).toMatchObject({
    denied: undefined,
    context: '',
  });
  const replayed = await chat.compact();
  expect([STEPS.pay, run, unused].map((part) => replayed.includes(part))).toEqual([true, true, false]);
  expect(world.log().filter(({ tool }) => tool.startsWith('tare.'))).toEqual([]);
});

test.for([
  ['claude-code', '规'.repeat(9000), true],
  ['claude-code', 'rule '.repeat(8000), false],
  ['codex', '规'.repeat(3000), true],
  ['codex', '规'.repeat(3400), false],
])("a text stays within %s's limit, whole or as a pointer (%#)", async ([host, wording, whole]) => {
  const world = refundWorld(DIRECT);
  world.write('skills/refund/SKILL.md', 'A hard rule. '.repeat(400));
  const file = world.write('skills/refund/steps/verify.md', wording);
  const chat = session(world, { host });
  await chat.send('UserPromptSubmit', { prompt: '/refund $refund' });
  const text = await chat.compact();
  expect(HOOK_DIALECTS[host].fits(text)).toBe(true);
  expect(text).toContain(whole ? wording : `Read all of ${file}`);
  expect(text.includes(wording.slice(0, 20))).toBe(whole);
  expect(text).toContain(whole ? world.path('skills/refund/SKILL.md') : 'A hard rule. '.repeat(399));
});

test('with no config, nothing is gated and the step file that was read last comes back', async () => {
  const world = refundWorld(DIRECT);
  rmSync(world.config);
  const chat = session(world);
  expect((await chat.refund()).denied).toBeUndefined();
  expect(await chat.compact()).toBe('');
  await chat.shell('cat skills/refund/steps/verify.md');
  expect(await chat.compact()).toContain(STEPS.verify);
  await chat.tool('Read', { file_path: world.path('skills/refund/steps/pay.md') });
  await chat.tool('Read', { file_path: world.path('skills/refund/steps/verify.md') }, { agent_id: 'a1' });
  await chat.tool('Read', { file_path: world.write('docs/steps/other.md', 'no skill') });
  expect(await chat.compact()).toContain(STEPS.pay);
  world.write('skills/refund/steps/pay.md', 'long '.repeat(3000));
  expect(await chat.compact()).toMatch(/^(?!.*long long).*Read all of .*pay\.md/s);
});

test.for(['flows: [', 'tools: { a.b: { require: "args.(" } }'])(
  '%j refuses all but what reads or mends it',
  async (text) => {
    const world = refundWorld(DIRECT);
    const chat = session(world);
    expect((await chat.tool('Edit', { file_path: world.config })).denied).toContain("tare's config");
    world.write('tare.yaml', text);
    for (const answer of [await chat.refund(), await chat.shell('ls'), await chat.tool('Read', { file_path: 'a' })])
      expect(answer.denied).toContain('tare.yaml:1');
    for (const name of ['Read', 'Edit'])
      expect((await chat.tool(name, { file_path: world.config })).denied).toBeUndefined();
  },
);

test.for([
  ['a config that is not trusted', () => ({ trust: false }), 'not trusted'],
  ['a missing step file', (world) => rmSync(world.path('skills/refund/steps/push.md')), 'push.md'],
  ['a state folder that cannot be made', (world) => void world.write('~/.local', ''), 'not a folder'],
])('with %s, gated calls are refused and others pass', async ([, spoil, cause]) => {
  const world = refundWorld({ ...DIRECT, steps: PUSHING });
  const chat = session(world, spoil(world));
  expect((await chat.load()).context).toContain(cause);
  expect((await chat.shell('git push')).denied).toContain(cause);
  expect((await chat.tool('Write', { file_path: 'notes.txt' })).denied).toBeUndefined();
});

test('the command loads no package for an event that no rule concerns, and its digest holds no secret', async () => {
  const world = refundWorld({ servers: { pay: { url: 'http://127.0.0.1:9/mcp', headers: { key: 'hunter22' } } } });
  const event = (tool_name) =>
    JSON.stringify({ session_id: 's', hook_event_name: 'PreToolUse', tool_name, tool_input: {} });
  expect(await world.tare(['hook', '--host', 'codex'], { input: event('Read') })).toEqual({
    code: 0,
    stdout: '',
    stderr: '',
  });
  const folder = world.path('~/.local/state/tare/hooks/digests');
  expect(readFileSync(`${folder}/${readdirSync(folder)[0]}`, 'utf8')).not.toContain('hunter22');
  const strict = `export const resolve = (name, context, next) => /^(?!.*package-)(\\.|node:|file:)/.test(name) ? next(name, context) : Promise.reject(new Error(name));`;
  world.write('strict.mjs', strict);
  const register = world.write(
    'register.mjs',
    `(await import('node:module')).register('./strict.mjs', import.meta.url);`,
  );
  const env = { NODE_OPTIONS: `--import "${register}"` };
  expect(await world.tare(['hook', '--host', 'codex'], { input: event('Bash'), env })).toEqual({
    code: 0,
    stdout: '',
    stderr: '',
  });
  const { stdout } = await world.tare(['hook', '--host', 'codex'], { input: event('mcp__pay__refund'), env });
  expect(JSON.parse(stdout).hookSpecificOutput.permissionDecision).toBe('deny');
});

test('the command refuses, by exit 2, an event that it cannot read', async () => {
  const world = scratch();
  for (const [args, input] of [
    [['--host', 'codex'], '{"session'],
    [['--host', 'codex'], '{}'],
    [['--host', 'emacs'], '{}'],
  ])
    expect(await world.tare(['hook', ...args], { input })).toMatchObject({ code: 2, stdout: '' });
});

test("an installed hook's command reaches a shell as the same words", async () => {
  const words = ['printf', '%s\\n', "/my tools/it's $HOME/tare.js", '--config', '`x` *.yaml'];
  const [{ command }] = hookEntries('claude-code', words, 'linux').PreToolUse.hooks;
  const { stdout } = await finished(scratch().launch('sh', ['-c', command]));
  expect(stdout.trimEnd().split('\n')).toEqual(words.slice(2));
});
