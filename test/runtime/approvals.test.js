import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { NEW, OLD, serveStdio, textOf } from '../support/client.js';
import { project } from './setup.js';

const SETTINGS = { code: true, tools: { 'p.refund': { ask: 'args.amount > 100' } } };
const REFUND = { order: 'A', amount: 200 };
const YES = { action: 'accept', content: { approve: true } };
const PROGRAM = `await tools.p.add_note({ title: 'x' });
  const done = [];
  for (const order of ['A', 'B']) done.push(await tools.p.refund({ order, amount: 200 }).catch(() => 'no'));
  return done.join();`;

describe.each([OLD, NEW])('a host of %s', (version) => {
  const serve = (world, answers) => serveStdio(world, { version, answer: () => answers.shift() });

  test('asks once for each of many like calls', async () => {
    const world = project(SETTINGS);
    const answers = Array(40).fill(YES);
    const host = await serve(world, answers);
    const results = await Promise.all(Array.from({ length: 20 }, () => host.use('p.refund', REFUND)));
    expect(results.map(textOf)).toEqual(Array(20).fill('refunded'));
    expect(answers).toHaveLength(20);
  });

  test('asks for each call, and takes only a plain yes', async () => {
    const world = project(SETTINGS);
    const noes = [{ action: 'decline' }, { action: 'accept', content: { approve: 'true' } }, { action: 'cancel' }];
    const host = await serve(world, [YES, ...noes]);
    expect(textOf(await host.use('p.refund', REFUND))).toBe('refunded');
    for (const says of [/not approved/, /not approved/, /tare approve/])
      expect(textOf(await host.use('p.refund', REFUND))).toMatch(says);
    expect(host.questions.at(0).params).toMatchObject({
      message: expect.stringMatching(/p\.refund.*"amount": 200/s),
      requestedSchema: { required: ['approve'] },
    });
    expect([host.questions.length, world.server.calls('refund').length, world.log().length]).toEqual([4, 1, 4]);
  });

  test('is asked in the middle of a program, which repeats no call', async () => {
    const world = project(SETTINGS);
    const host = await serve(world, [{ action: 'decline' }, YES]);
    expect(textOf(await host.call('run_code', { code: PROGRAM }))).toBe('no,refunded');
    expect(world.log().map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
      'p.add_note ok',
      'p.refund denied',
      'p.refund ok',
      'run_code ok',
    ]);
  });
});

test('a yes to one call does not pass another, and is used once', async () => {
  const world = project(SETTINGS);
  const host = await serveStdio(world, { version: NEW, capabilities: { elicitation: {} } });
  const ask = (args, more) => host.once('tools/call', { name: 'p__refund', arguments: args, ...more });
  const retry = { requestState: (await ask(REFUND)).requestState, inputResponses: { approve: YES } };
  await expect(ask({ ...REFUND, amount: 9000 }, retry)).rejects.toThrow('not given for this request');
  await Promise.all([1, 2, 3].map(() => ask(REFUND, retry)));
  expect(world.server.calls('refund')).toEqual([REFUND]);
});

test('an approval belongs to its caller, and expires', async () => {
  const world = project({ ...SETTINGS, retention: { approvals: '1s' } });
  const tare = await world.open();
  const idFor = async (id) => (await tare.as({ id }).call('p.refund', REFUND))._meta['tare/approval'];
  const first = await idFor('ann');
  expect(await idFor('bob')).not.toBe(first);
  await sleep(1100);
  expect(await idFor('ann')).not.toBe(first);
  expect(textOf(await tare.as({ approve: () => true }).call('p.refund', REFUND))).toBe('refunded');
});

test.skipIf(process.platform === 'win32')(
  '`tare approve` answers only at a terminal, and the program goes on in another process',
  async () => {
    const world = project(SETTINGS);
    const run = () => world.json(['run', world.write('job.ts', PROGRAM)]);
    const paused = await run();
    const id = paused._meta['tare/approval'];
    expect(textOf(paused)).toMatch(/send the same code again.*p\.add_note\(.*\) ok/s);
    expect(textOf(paused)).toContain(`\`tare approve ${id} --config '${world.config}'\``);
    expect((await world.json(['approve'])).approvals).toMatchObject([{ id, subject: 'p.refund', args: REFUND }]);
    expect(await world.tare(['approve', id], { input: 'y\n' })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/at a terminal/),
    });

    expect(await world.atTerminal(['approve', id], 'y')).toMatchObject({
      code: 0,
      screen: expect.stringMatching(/"amount": 200.*Approved/s),
    });
    const second = (await run())._meta['tare/approval'];
    expect((await world.atTerminal(['approve', second, '--deny'])).screen).toMatch(/Denied/);
    expect(textOf(await run())).toBe('refunded,no');
    expect([world.server.calls('add_note').length, world.server.calls('refund')]).toEqual([1, [REFUND]]);
  },
);

test.skipIf(process.platform === 'win32')('`tare call` at a terminal asks there', async () => {
  const world = project(SETTINGS);
  const call = (keys) => world.atTerminal(['call', 'p.refund', JSON.stringify(REFUND)], keys);
  expect(await call('n')).toMatchObject({ code: 1, screen: expect.stringMatching(/"amount": 200.*not approved/s) });
  expect(await call('y')).toMatchObject({ code: 0, screen: expect.stringMatching(/refunded/) });
  expect(world.server.calls('refund')).toEqual([REFUND]);
});
