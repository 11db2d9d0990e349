import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpClient, NEW, OLD, serveHttp, textOf } from '../../support/client.js';
import { answerAs, callersNamed, eventually, project } from './set-up.js';

const world = project({ expose: 'static', callers: callersNamed('ann', 'bob') }, afterAll);
let replicas;
beforeAll(async () => {
  replicas = [(await serveHttp(world)).url, (await serveHttp(world)).url];
});

const hostOf = (name, version, options = {}, urls = replicas[0]) =>
  httpClient(urls, { token: `token-of-${name}`, version, answer: answerAs(name), ...options });

const answersTo = ({ inputRequests }, name) =>
  Object.fromEntries(Object.entries(inputRequests).map(([key, { method }]) => [key, answerAs(name)(method)]));

describe.each(['old', 'new'])('a question of a server of the %s era', (server) => {
  test.each([OLD, NEW])('never reaches another caller, of %s', async (version) => {
    const hosts = { ann: await hostOf('ann', version), bob: await hostOf('bob', version) };
    const calls = [0, 1, 2].flatMap(() =>
      Object.entries(hosts).map(async ([name, host]) => {
        const result = await host.call(`${server}__greet`, { message: name }).catch(() => ({ isError: true }));
        if (!result.isError) expect(textOf(result)).toBe(name);
      }),
    );
    await Promise.all(calls);
    for (const [name, host] of Object.entries(hosts)) {
      expect(host.questions.filter(({ params }) => params.message !== name)).toEqual([]);
      expect(textOf(await host.call(`${server}__greet`))).toBe(name);
    }
  });

  test.each([
    ['tools/call', { name: `${server}__greet`, arguments: {} }, { arguments: { message: 'other' } }],
    ['prompts/get', { name: `${server}__personal` }, { name: `${server}__welcome` }],
  ])('has a state that holds only for its caller and its %s', async (method, params, other) => {
    const [ann, bob] = [await hostOf('ann', NEW), await hostOf('bob', NEW)];
    const asked = await ann.once(method, params);
    const retry = { ...params, inputResponses: answersTo(asked, 'ann'), requestState: asked.requestState };
    const refused = { code: -32602 };
    await expect(bob.once(method, retry)).rejects.toMatchObject(refused);
    await expect(ann.once(method, { ...retry, ...other })).rejects.toMatchObject(refused);
    await expect(ann.once(method, { ...retry, requestState: `${retry.requestState}x` })).rejects.toMatchObject(refused);
    expect(JSON.stringify(await ann.once(method, retry))).toContain('"text":"ann"');
  });

  test('is not put to a host that cannot answer it', async () => {
    const [old, current] = [
      await hostOf('ann', OLD, { capabilities: {} }),
      await hostOf('ann', NEW, { capabilities: {} }),
    ];
    const failure = await old.call(`${server}__greet`).catch(({ message }) => ({ isError: true, message }));
    expect(failure.isError).toBe(true);
    const missing = { code: -32021, status: 400, data: { requiredCapabilities: { elicitation: {} } } };
    await expect(current.call(`${server}__greet`)).rejects.toMatchObject(missing);
    expect([...old.questions, ...current.questions]).toEqual([]);
  });
});

test('a question never reaches another host of the same caller, and one that was abandoned blocks neither', async () => {
  const [first, second] = [await hostOf('ann', NEW, { name: 'first' }), await hostOf('ann', NEW, { name: 'second' })];
  const calls = [first, second, first, second].map((host) => host.call('old__greet', { message: host.name }));
  await Promise.allSettled(calls);
  const params = { name: 'old__greet', arguments: { message: 'first' } };
  const left = await first.once('tools/call', params);
  await eventually(() => second.call('old__greet', { message: 'second' }).then(textOf, () => 'refused')).toBe('ann');
  for (const { name, questions } of [first, second]) {
    expect(questions.filter((question) => question.params.message !== name)).toEqual([]);
  }
  await first.once('tools/call', {
    ...params,
    requestState: left.requestState,
    inputResponses: answersTo(left, 'ann'),
  });
});

test('a held call asks again for what a retry left out, runs once, and takes each state once', async () => {
  const ann = await hostOf('ann', NEW);
  const params = { name: 'old__greet', arguments: { message: 'held' } };
  const first = await ann.once('tools/call', params);
  const second = await ann.once('tools/call', { ...params, inputResponses: {}, requestState: first.requestState });
  expect(second.inputRequests).toEqual(first.inputRequests);
  const retry = { ...params, inputResponses: answersTo(second, 'ann'), requestState: second.requestState };
  expect(textOf(await ann.once('tools/call', retry))).toBe('ann');
  await expect(ann.once('tools/call', retry)).rejects.toThrow('has been used');
  await eventually(() => world.log().filter(({ args }) => args.message === 'held')).toMatchObject([{ outcome: 'ok' }]);
});

describe.each([OLD, NEW])('a host of %s whose requests go to two replicas in turn', (version) => {
  test.each(['old', 'new'])(
    'answers the questions of a server of the %s era, and hears its progress',
    async (server) => {
      const host = await hostOf('bob', version, {}, replicas);
      for (const progressToken of ['first', 'second']) {
        expect(textOf(await host.call(`${server}__interview`, {}, { progressToken }))).toBe(
          'Hello bob at file:///project',
        );
        expect(host.heard('progress').at(-1)).toMatchObject({ progressToken });
      }
    },
  );
});

test('a session holds on each replica, for its own caller only, until it is ended', async () => {
  const ann = await hostOf('ann', OLD, {}, replicas);
  const bob = await hostOf('bob', OLD, {}, replicas);
  await ann.request('logging/setLevel', { level: 'error' });
  await ann.call('old__report');
  expect(ann.heard('message').map(({ data }) => data)).toEqual(['trouble']);

  bob.session = ann.session;
  await expect(bob.list()).rejects.toMatchObject({ status: 404 });
  await ann.close();
  for (const _replica of replicas) await expect(ann.list()).rejects.toMatchObject({ status: 404 });
});

test("a subscription reaches the replica that has the session's stream", async () => {
  const ann = await hostOf('ann', OLD, {}, replicas);
  await ann.listen(['note://old']);
  await eventually(async () => {
    await ann.call('old__touch', { uri: 'note://old' });
    return ann.heard('resources/updated');
  }).toContainEqual({ uri: 'note://old' });
});

// Last, since an old server's questions go to no other caller while a cancelled call may still be running.
test.each([OLD, NEW])('a host of %s cancels a call through the other replica', async (version) => {
  const host = await hostOf('bob', version, {}, replicas);
  host.call('old__wait', { ms: 60_000, tag: version });
  await eventually(() => world.recorded('waits')).toContain(version);
  host.cancel();
  await eventually(() => world.recorded('cancelled')).toContain(version);
});

test('when the replica that asked has died, a held call is reported and not run again, and an approval goes on', async () => {
  const world = project({ expose: 'static', tools: { 'new.write': { ask: true } } });
  const [dying, staying] = [await serveHttp(world), await serveHttp(world)];
  const [before, after] = await Promise.all(
    [dying, staying].map(({ url }) => httpClient(url, { version: NEW, answer: answerAs('ann') })),
  );
  const [held, gated] = [{ name: 'old__greet' }, { name: 'new__write', arguments: { id: 'approved' } }];
  const [question, approval] = [await before.once('tools/call', held), await before.once('tools/call', gated)];
  dying.child.kill('SIGKILL');
  await dying.exited;
  const approve = { action: 'accept', content: { approve: true } };
  const retries = await Promise.allSettled([
    after.once('tools/call', {
      ...held,
      requestState: question.requestState,
      inputResponses: answersTo(question, 'ann'),
    }),
    after.once('tools/call', { ...gated, requestState: approval.requestState, inputResponses: { approve } }),
  ]);
  expect(retries[0].reason.message).toContain('may have had an effect');
  expect(textOf(retries[1].value)).toBe('approved');
  expect(world.recorded('wrote')).toEqual(['approved']);
});
