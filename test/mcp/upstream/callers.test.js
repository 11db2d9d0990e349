import { expect, test } from 'vitest';
import { eventually } from '../../support/servers/index.js';
import { onePool, said } from './pool.js';

/** A caller that answers each question with its own name, and notes what it hears. */
function caller(origin, more) {
  const heard = [];
  const ask = async ({ params }) => {
    heard.push(params.message);
    return { by: origin };
  };
  return { origin, capabilities: { elicitation: {} }, ask, log: ({ data }) => heard.push(data), heard, ...more };
}

test("an old stdio server's question is refused while it could be for either of two callers; then they take turns", async () => {
  const { use } = await onePool();
  const [ann, bob] = [caller('ann'), caller('bob')];
  const both = () => Promise.all([ann, bob].map((who) => use('elicit', { message: `for ${who.origin}`, ms: 50 }, who)));
  const [first] = await both();
  expect(first.error.message).toContain('does not say which one');
  expect([...ann.heard, ...bob.heard.filter((text) => text !== 'for bob')]).toEqual([]);
  expect((await both()).map(said)).toEqual(['{"by":"ann"}', '{"by":"bob"}']);
});

test('a caller who is being asked does not hold up the calls of others', async () => {
  const { use } = await onePool();
  await use('elicit', {}, caller('ann'));
  const ask = async () => ({ meanwhile: said(await use('echo', { text: 'bob was served' }, caller('bob'))) });
  expect(said(await use('elicit', {}, caller('ann', { ask })))).toBe('{"meanwhile":"bob was served"}');
});

test('a question from a call that was given up does not go to the next caller', async () => {
  const { use, server } = await onePool();
  const [stopping, bob] = [new AbortController(), caller('bob')];
  const abandoned = use('elicit', { message: 'for ann', ms: 200 }, caller('ann', { signal: stopping.signal }));
  stopping.abort();
  await abandoned;
  expect(said(await use('slow', { ms: 600 }, bob))).toBe('done');
  await eventually(() => server.received().some(({ error }) => error));
  expect(bob.heard).toEqual([]);
});

test("a log message that could be for another caller is dropped, and one origin's calls may overlap", async () => {
  const { use } = await onePool();
  const [ann, bob] = [caller('ann'), caller('bob')];
  await Promise.all([use('slow', { ms: 300 }, ann), use('log', {}, bob)]);
  expect(ann.heard).toEqual([]);
  const answers = await Promise.all(['one', 'two'].map((message) => use('elicit', { message }, ann)));
  expect(answers.map(said)).toEqual(['{"by":"ann"}', '{"by":"ann"}']);
});

test.each([
  ['stdio', 'modern'],
  ['http', 'legacy'],
])('over %s to a %s server each question says whose it is', async (over, era) => {
  const { use } = await onePool({ era }, { over });
  const callers = ['ann', 'bob', 'cy'].map((name) => caller(name));
  await Promise.all(callers.map((who) => use('elicit', { message: `for ${who.origin}`, ms: 30 }, who)));
  expect(callers.map(({ heard }) => heard)).toEqual([['for ann'], ['for bob'], ['for cy']]);
});

test('two host programs of one caller keep their own questions, though one never answers', async () => {
  const { use } = await onePool();
  const [editor, shell] = ['editor', 'shell'].map((host) => caller('local', { host }));
  const both = () => Promise.all([editor, shell].map((who) => use('elicit', { message: who.host, ms: 50 }, who)));
  expect((await both())[0].kind).toBe('rejected');
  use('elicit', {}, { ...editor, ask: () => new Promise(() => {}) });
  expect(said(await use('elicit', { message: 'shell' }, shell))).toBe('{"by":"local"}');
  expect([editor.heard, new Set(shell.heard)]).toEqual([[], new Set(['shell'])]);
});

test("an unanswered question on a tool's first use holds up neither another host nor another caller", async () => {
  const { use } = await onePool();
  await new Promise((asked) => {
    use('elicit', {}, caller('local', { host: 'editor', ask: () => new Promise(() => asked()) }));
  });
  expect(said(await use('elicit', {}, caller('local', { host: 'shell' })))).toBe('{"by":"local"}');
  use('elicit', {}, caller('bob'));
  expect(said(await use('echo', { text: 'served' }, caller('cy')))).toBe('served');
});
