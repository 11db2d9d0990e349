import { rmSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTare } from '../../../src/index.ts';
import { NEW, OLD, serveStdio, textOf } from '../../support/client.js';
import { ORDER, REFUND, refundWorld, SKELETON, STEPS, wordingOf } from './refund-world.js';

async function open(world, caller) {
  const tare = await openTare({ config: world.config, env: world.env, caller });
  onTestFinished(tare.close);
  const start = async () => (await tare.call('start_flow', { name: 'refund' }))._meta['tare/run'];
  const say = (run, done) => tare.call('start_flow', { name: 'refund', run, done });
  /** Both phases of an irreversible call. */
  async function confirmed(name, args, run) {
    const first = await tare.call(name, args, { run });
    return first._meta?.['tare/confirm'] ? tare.call(name, args, { run, confirm: first._meta['tare/confirm'] }) : first;
  }
  async function atPay() {
    const run = await start();
    await tare.call('pay.lookup', { order: 'A' }, { run });
    return run;
  }
  return { ...tare, start, say, confirmed, atPay };
}

test('a gated tool is refused outside its step on every path, and a read never is', async () => {
  const world = refundWorld({ code: true });
  const tare = await open(world);
  const started = await tare.call('start_flow', { name: 'refund' });
  for (const part of [SKELETON, STEPS.verify, 'pay.lookup(']) expect(textOf(started)).toContain(part);
  for (const run of [undefined, started._meta['tare/run']]) {
    const refusals = [
      await tare.call('pay__refund', REFUND, { run }),
      await tare.call('call_tool', { name: 'refund', arguments: REFUND, run }),
      await tare.run(`await tools.pay.refund(${JSON.stringify(REFUND)})`, { run }),
    ];
    for (const refusal of refusals) {
      expect(textOf(refusal)).toContain('pay.refund belongs to step "pay"');
      expect(textOf(refusal)).toContain(run ? STEPS.verify : 'start_flow');
    }
  }
  expect((await world.tare(['call', 'pay.refund', JSON.stringify(REFUND)])).code).toBe(1);
  expect((await tare.call('pay.lookup', { order: 'A' })).isError).toBeFalsy();
  expect(world.server.calls('refund')).toEqual([]);
  expect((await tare.list()).tools.map(({ name }) => name)).not.toContain('pay__refund');
});

test('the answer that ends a step carries the next, where a host that prefers structured content will show it', async () => {
  const tare = await open(refundWorld());
  const run = await tare.start();
  const [first, second] = await Promise.all([1, 2].map(() => tare.call('pay.lookup', { order: 'A' }, { run })));
  const told = [first, second].filter((result) => textOf(result).includes(STEPS.pay));
  expect(told).toHaveLength(1);
  expect(told[0].structuredContent).toBeUndefined();
  expect(textOf(await tare.say(run))).toContain(STEPS.pay);
});

test('rules read what earlier steps saw, and their refusals bring the step back', async () => {
  const require = ['args.order == run.steps.verify.args.order', 'run.steps.verify.result.paid'];
  const world = refundWorld({ tools: { 'pay.refund': { effect: 'irreversible', require } } });
  const tare = await open(world);
  const run = await tare.atPay();
  const wrong = await tare.call('pay.refund', { ...REFUND, order: 'B' }, { run });
  expect(textOf(wrong)).toContain(STEPS.pay);
  expect(wrong._meta?.['tare/confirm']).toBeUndefined();
  expect(textOf(await tare.confirmed('pay.refund', REFUND, run))).toMatch(/refunded[\s\S]*is complete/);
  expect(world.server.calls('refund')).toEqual([REFUND]);
});

test('of racing calls from two gateways with one token, one is made', async () => {
  const world = refundWorld({ steps: [ORDER[0], { ...ORDER[1], until: 'pay.echo' }] });
  const [one, two] = [await open(world), await open(world)];
  const run = await one.atPay();
  const confirm = (await two.call('pay.refund', REFUND, { run }))._meta['tare/confirm'];
  const elsewhere = await one.call('pay.refund', REFUND, { run: await one.atPay(), confirm });
  expect(textOf(elsewhere)).toContain('not for this call');
  await Promise.all(
    Array.from({ length: 20 }, (_, i) => [one, two][i % 2].call('pay.refund', REFUND, { run, confirm })),
  );
  expect(world.server.calls('refund')).toEqual([REFUND]);
});

test('an irreversible call that got no answer is not made again, and ends no step', async () => {
  const steps = [{ id: 'pay', tools: ['pay.crash'], until: 'pay.crash' }];
  const world = refundWorld({ steps, tools: { 'pay.crash': { effect: 'irreversible' } } });
  const tare = await open(world);
  const run = await tare.start();
  expect(textOf(await tare.confirmed('pay.crash', {}, run))).toContain('cannot call it again');
  expect(textOf(await tare.confirmed('pay.crash', {}, run))).toContain('has already called it');
  expect(world.server.calls('crash')).toHaveLength(1);
  expect(textOf(await tare.say(run))).toContain(STEPS.pay);
});

test('a run belongs to its caller, and expires', async () => {
  const tare = await open(refundWorld({ expires: '1h' }));
  const run = await tare.atPay();
  expect(textOf(await tare.as({ id: 'other' }).call('pay.refund', REFUND, { run }))).toContain('has no run');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_001 });
  onTestFinished(() => vi.useRealTimers());
  expect(textOf(await tare.call('pay.refund', REFUND, { run }))).toContain('or it has expired');
});

test('a run keeps the order it started with, and takes new wording at once', async () => {
  const world = refundWorld();
  const run = await (await open(world)).start();
  world.reconfigure({ flows: { refund: { skill: 'skills/refund', steps: [{ id: 'pay', until: 'pay.echo' }] } } });
  const tare = await open(world);
  world.write('skills/refund/steps/verify.md', Buffer.from('\uFEFFNew words.\n', 'utf16le'));
  const refusal = textOf(await tare.confirmed('pay.refund', REFUND, run));
  expect(refusal).toMatch(/belongs to step "pay"[\s\S]*\nNew words\./);
});

test('a step branches on its result, and `when` narrows both what ends it and what it gates', async () => {
  const steps = [
    {
      id: 'verify',
      until: { tool: 'pay.lookup', when: 'result.order != "X"' },
      next: [{ when: 'result.order == "B"', to: 'decline' }],
    },
    { id: 'pay', tools: [{ tool: 'pay.refund', when: 'args.amount > 1' }], next: [{ to: 'end' }] },
    { id: 'decline' },
  ];
  const world = refundWorld({ steps, tools: {} });
  const tare = await open(world);
  const [run, declined] = [await tare.start(), await tare.start()];
  expect(textOf(await tare.call('pay.lookup', { order: 'X' }, { run }))).toContain('stays at step "verify"');
  expect(textOf(await tare.call('pay.lookup', { order: 'B' }, { run: declined }))).toContain(wordingOf('decline'));
  expect((await tare.call('pay.refund', REFUND, { run: declined })).isError).toBe(true);
  expect(textOf(await tare.call('pay.refund', { order: 'A', amount: 1 }))).toBe('refunded');
  await tare.call('pay.lookup', { order: 'A' }, { run });
  expect(textOf(await tare.call('pay.refund', REFUND, { run }))).toContain('is complete');
});

test("the model's word ends only a step with no `until` and no gated tool, and only the step that it names", async () => {
  const steps = [
    { id: 'read', tools: ['pay.lookup'] },
    { id: 'think' },
    { id: 'note', tools: ['pay.add_note'] },
    ORDER[0],
  ];
  const tare = await open(refundWorld({ steps }));
  const run = await tare.start();
  expect(textOf(await tare.say(run, 'think'))).toContain('is at step "read", not "think"');
  for (const _ of ['once', 'repeated']) expect(textOf(await tare.say(run, 'read'))).toContain(wordingOf('think'));
  await tare.say(run, 'think');
  expect(textOf(await tare.say(run, 'note'))).toContain('cannot be ended by saying so');
  expect(textOf(await tare.call('pay.add_note', { title: 'x' }, { run }))).toContain(STEPS.verify);
  expect((await tare.say(run, 'verify')).isError).toBe(true);
});

const REVIEWED = [ORDER[0], { id: 'review', until: 'approval' }, ORDER[1]];

test('a step waits for a person, whose no holds the run and whose yes moves it', async () => {
  const world = refundWorld({ steps: REVIEWED });
  const tare = await open(world);
  const run = await tare.atPay();
  const [waiting] = (await world.json(['approve'])).approvals;
  expect(waiting).toMatchObject({
    run,
    subject: 'step "review" of flow "refund"',
    args: { verify: { args: { order: 'A' } } },
  });
  for (const result of [await tare.say(run, 'review'), await tare.call('pay.refund', REFUND, { run })])
    expect(textOf(result)).toContain(`tare approve ${waiting.id}`);
  const answering = (answer) => tare.as({ approve: () => answer }).call('pay.refund', REFUND, { run });
  expect(textOf(await answering(false))).toContain('A person declined');
  expect(textOf(await answering(true))).toContain(STEPS.pay);
  expect(world.server.calls('refund')).toEqual([]);
  await tare.confirmed('pay.refund', REFUND, run);
  expect(world.server.calls('refund')).toEqual([REFUND]);
});

test('a step that waits and branches needs a yes for each visit, and its wording may stay in SKILL.md', async () => {
  const next = [
    { choice: 'again', to: 'review' },
    { choice: 'go', to: 'pay' },
  ];
  const world = refundWorld({ steps: [{ id: 'review', section: 'Review', until: 'approval', next }, ORDER[1]] });
  rmSync(world.path('skills/refund/steps/review.md'));
  const tare = await open(world);
  const run = await tare.start();
  const choose = async (choice, caller = tare) =>
    textOf(await caller.call('start_flow', { name: 'refund', run, done: 'review', choice }));
  const agreeing = tare.as({ approve: () => true });
  expect(await choose('go')).toContain('tare approve');
  expect(await choose(undefined, agreeing)).toContain('needs a choice');
  expect(textOf(await tare.call('pay.refund', REFUND, { run }))).toContain('CHOICE is again or go');
  expect(await choose('again')).toContain('SKILL.md says under "Review"');
  expect(await choose('go')).toContain('tare approve');
  expect(await choose('go', agreeing)).toContain(STEPS.pay);
});

test.for([OLD, NEW])('over MCP %s, a step is approved by elicitation and its run outlives a kill', async (version) => {
  const world = refundWorld({ steps: REVIEWED });
  const answer = () => ({ action: 'accept', content: { approve: true } });
  let host = await serveStdio(world, { version, answer });
  const run = (await host.call('start_flow', { name: 'refund' }))._meta['tare/run'];
  await host.use('pay.lookup', { order: 'A' }, { run });
  host.child.kill('SIGKILL');
  host = await serveStdio(world, { version, answer });
  expect(textOf(await host.call('start_flow', { name: 'refund', run, done: 'review' }))).toContain(STEPS.pay);
  expect(host.questions.filter(({ method }) => method === 'elicitation/create')).toHaveLength(1);
});

test('faults in a flow name their cause, and begin no run', async () => {
  const world = refundWorld();
  const tare = await open(world);
  expect(textOf(await tare.call('start_flow', { name: 'refnud' }))).toContain('Did you mean refund?');
  const run = await tare.atPay();
  rmSync(world.path('skills/refund/steps/pay.md'));
  expect(textOf(await tare.call('start_flow', { name: 'refund' }))).toMatch(
    /No run was started: .*pay\.md: no such file/,
  );
  expect(textOf(await tare.confirmed('pay.refund', REFUND, run))).toContain('pay.md: no such file');
  const steps = [{ id: 'pay', tools: [{ tool: 'pay.refund', when: 'result.paid' }] }];
  world.reconfigure({ flows: { refund: { skill: 'skills/refund', steps } } });
  await expect(open(world)).rejects.toThrow(/tare\.yaml:\d+: a `when` of flow refund .* no variable result/);
});

test('tare flow lists, shows and aborts runs, and prints no secret', async () => {
  const world = refundWorld();
  const tare = await open(world);
  const run = await tare.start();
  await tare.call('pay.lookup', { order: 'sk-ant-0123456789abcdefghijklmn\x1b[2J' }, { run });
  expect((await world.tare(['flow'])).stdout).toMatch(new RegExp(`${run} +refund +pay +active +local`));
  const shown = (await world.tare(['flow', 'show', run.slice(0, 6)])).stdout;
  expect(shown).toMatch(/done +verify[\s\S]*here +pay/);
  expect(shown).not.toContain('0123456789');
  expect((await world.json(['flow', 'abort', run])).run).toMatchObject({ id: run, status: 'aborted', step: 'pay' });
  expect(textOf(await tare.call('pay.refund', REFUND, { run }))).toContain('was aborted');
  expect((await world.tare(['flow', 'abort', run])).code).toBe(1);
  expect(await world.tare(['flow', 'show', 'nope'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no run'),
  });
});
