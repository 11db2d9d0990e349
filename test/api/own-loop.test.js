import { symlinkSync } from 'node:fs';
import { tool } from 'ai';
import { expect, test } from 'vitest';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { approvalsOf, audit, usage } from '../../src/index.ts';
import { skillText } from '../features/audit/setups.js';
import { textOf } from '../support/client.js';
import { scratch } from '../support/scratch.js';
import { open } from './open.js';

const echo = (inputSchema) => ({
  description: 'Echo.',
  inputSchema,
  execute: (args, { caller }) => ({ ...args, by: caller.id }),
});

test.for([
  ['Zod', echo(z.object({ n: z.number(), unit: z.string().default('kg') }))],
  ['Zod 3', echo(z3.object({ n: z3.number(), unit: z3.string().default('kg') }))],
  ['the AI SDK', tool(echo(z.object({ n: z.number(), unit: z.string().default('kg') })))],
])('a tool in %s is listed, validated and told its caller', async ([, weigh]) => {
  const tare = await open({ tools: { shop: { weigh } }, caller: { id: 'ann' } });
  expect((await tare.list()).tools.at(-1).inputSchema).toMatchObject({
    properties: { n: { type: 'number' } },
    required: ['n'],
  });
  expect(textOf(await tare.call('shop.weigh', { n: 2 }))).toBe('{"n":2,"unit":"kg","by":"ann"}');
  expect((await tare.call('shop.weigh', { n: 'heavy' })).isError).toBe(true);
});

test('an approval is put to the callback with its call, or answered later from elsewhere', async () => {
  const world = scratch();
  const options = { config: { tools: { 'shop.pay': { ask: true } } }, tools: { shop: { pay: echo({}) } } };
  const [agent, desk, asked] = [await open(options, world), await open(options, world), []];
  await agent.as({ id: 'ann', approve: (_, request) => asked.push(request) > 0 }).call('shop.pay', { n: 1 });
  expect(asked).toMatchObject([{ tool: 'shop.pay', args: { n: 1 }, caller: 'ann' }]);
  expect((await agent.call('shop.pay', { n: 2 })).isError).toBe(true);
  const [{ id }] = await approvalsOf(desk).list();
  expect(await approvalsOf(desk).answer(id, true)).toBe(true);
  expect((await agent.call('shop.pay', { n: 2 })).isError).toBeUndefined();
});

test('read_skill stays inside the skill, and past the budget a search finds skills', async () => {
  const world = scratch();
  for (let i = 0; i < 60; i++) world.write(`skills/s${i}/SKILL.md`, skillText(`s${i}`));
  world.write('skills/jam/SKILL.md', '---\nname: jam\ndescription: Boil plums.\n---\nStir.\n');
  world.write('skills/jam/.env', 'KEY=1');
  symlinkSync(world.write('secret.md', 'no'), world.path('skills/jam/link.md'));
  const tare = await open({ config: { skills: ['skills'], expose: 'search', budget: 500 } }, world);
  expect(JSON.stringify(await tare.list())).not.toContain('Boil plums');
  expect(textOf(await tare.call('search_tools', { query: 'plums' }))).toContain('- jam: Boil plums.');
  expect(textOf(await tare.call('read_skill', { name: 'plums' }))).toContain('- jam: Boil plums.');
  expect(textOf(await tare.call('read_skill', { name: 'jam' }))).toBe('Stir.\n');
  for (const file of ['.env', 'link.md', '../s1/SKILL.md', world.path('secret.md')])
    expect(textOf(await tare.call('read_skill', { name: 'jam', file }))).toContain('has no file');
});

const SCHEMA = { type: 'object' };
const SYSTEM = 'You keep a shop.';
const ASK = { role: 'user', content: 'A question that is no part of the fixed load.' };

test.for([
  [
    'Anthropic',
    {
      system: SYSTEM,
      messages: [ASK],
      tools: [
        { name: 'a', input_schema: SCHEMA },
        { name: 'b', input_schema: SCHEMA, defer_loading: true },
      ],
    },
  ],
  [
    'Chat Completions',
    {
      messages: [{ role: 'system', content: SYSTEM }, ASK],
      tools: [{ type: 'function', function: { name: 'a', parameters: SCHEMA } }],
    },
  ],
  ['Responses', { instructions: SYSTEM, input: 'Hi', tools: [{ type: 'function', name: 'a', parameters: SCHEMA }] }],
  [
    'Gemini',
    {
      system_instruction: { parts: [{ text: SYSTEM }] },
      contents: [],
      tools: [{ function_declarations: [{ name: 'a' }] }],
    },
  ],
])('a request of %s is weighed as its system prompt and the tools that it sends', async ([api, body]) => {
  const world = scratch();
  const { hosts, findings } = await audit({
    request: world.write('request.json', body),
    env: world.env,
    dir: world.dir,
  });
  const [prompt, ...sent] = hosts[0].items.filter(({ everyTurn }) => everyTurn > 0);
  expect([prompt.everyTurn, sent.map(({ name }) => name)]).toEqual([5, ['a']]);
  expect(findings[0].rule).toBe(api === 'Anthropic' ? 'tools-deferred' : 'tools-not-deferred');
});

test('a log whose names match no tool says so, and judges nothing', async () => {
  const world = scratch();
  const log = world.write('log.jsonl', `${JSON.stringify({ ts: new Date(), tool: 'post', outcome: 'ok' })}\n`);
  const warnings = [];
  const judged = async (name) => {
    const catalogs = [{ server: 'desk', tools: [{ name, inputSchema: SCHEMA }] }];
    const { verdicts } = await usage({
      env: world.env,
      dir: world.dir,
      log,
      catalogs,
      warn: (text) => warnings.push(text),
    });
    return verdicts.map(({ id, calls }) => [id, calls]);
  };
  expect([await judged('post'), await judged('purge')]).toEqual([[['desk.post', 1]], []]);
  expect(warnings).toEqual([expect.stringContaining('no name in the log, such as post')]);
});
