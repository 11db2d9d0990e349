import { expect, onTestFinished, test } from 'vitest';
import * as tare from '../../dist/index.js';
import { scratch } from '../support/scratch.js';

test.each([
  [() => tare.loadCounter('x'), 'o200k_base or cl100k_base'],
  [(at) => tare.audit({ ...at, window: '32k' }), '`window`: expected a number'],
  [(at) => tare.audit({ ...at, hosts: 'opencode' }), '`hosts`: expected a list'],
  [(at) => tare.audit({ ...at, trust: 'no' }), '`trust`: expected true or false'],
  [(at) => tare.usage({ ...at, since: '7d' }), '`since`: expected a valid Date'],
  [(at) => tare.usage({ ...at, by: 'x' }), '`by`: expected one of tool, '],
  [(at) => tare.usage({ ...at, hosts: ['cursor'] }), '`hosts[0]`: expected one of claude-code, '],
  [(at) => tare.lint({ paths: at.dir }), '`paths`: expected a list'],
  [(at) => tare.lint({ paths: [at.dir], maxTokens: -1 }), '`maxTokens`: expected a number above zero'],
  [() => tare.lint('skills'), 'expected an object'],
  [(at) => tare.splitSkill(at.dir, { write: 'false' }), '`write`: expected true or false'],
  [(at) => tare.joinSkill(at.dir, { write: 'false' }), '`write`: expected true or false'],
  [(at) => tare.openTare({ ...at, config: {}, caller: { scopes: 'read' } }), '`scopes`: expected a list'],
  [async () => tare.createCatalog({ tools: [] }), 'an array of { server, tools }'],
  [async () => tare.createCatalog([{ server: 's', tools: [{}] }]), 'a tool has no name'],
])('a wrong option is a usage error: %#', async (call, reason) => {
  const { dir, env } = scratch();
  await expect(call({ dir, env })).rejects.toMatchObject({ code: 'usage', reason: expect.stringContaining(reason) });
});

test('each function refuses an option that it does not know', async () => {
  const { dir, env } = scratch();
  const odd = { permissions: ['read'] };
  const opened = await tare.openTare({ config: {}, dir, env });
  onTestFinished(opened.close);
  const conversation = await tare.openConversation(opened);
  const catalog = tare.createCatalog([]);
  const tool = { description: 'Pay.', inputSchema: {}, execute() {} };
  for (const call of [
    ...[tare.audit, tare.usage, tare.lint, tare.undo].map((report) => () => report(odd)),
    ...[tare.splitSkill, tare.joinSkill].map((edit) => () => edit(dir, odd)),
    ...[tare.compareRuns, tare.createCatalog, opened.check, conversation.check].map((use) => () => use([], odd)),
    ...[catalog.search, catalog.signature, opened.run].map((use) => () => use('a', odd)),
    ...[opened.as, conversation.tools, conversation.record].map((use) => () => use(odd)),
    ...[tare.anthropicAdapter, tare.openaiChatAdapter, tare.openaiResponsesAdapter].flatMap((adapter) => [
      () => adapter(conversation, odd),
      () => adapter(conversation, { trim: odd }),
    ]),
    () => tare.aiSdkAdapter(conversation, { jsonSchema() {}, ...odd }),
    () => tare.openTare({ config: {}, dir, env, ...odd }),
    () => tare.openTare({ config: {}, dir, env, caller: odd }),
    () => opened.call('a', {}, odd),
    () => opened.check([{ tool: 'a', ...odd }]),
    () => tare.openConversation(opened, odd),
    () => tare.openConversation(opened, { tools: { pay: { ...tool, ...odd } } }),
  ])
    await expect(async () => call(), String(call)).rejects.toMatchObject({
      code: 'usage',
      reason: expect.stringContaining('permissions'),
    });
  expect(() => opened.as({ scope: ['read'] })).toThrow('Did you mean `scopes`?');
});

test('a tool without a schema takes any object, as it would from a server', async () => {
  const { tools } = await tare.createCatalog([{ server: 's', tools: [{ name: 'a' }] }]).list();
  expect(tools.at(-1)).toMatchObject({ name: 's__a', inputSchema: { type: 'object' } });
});
