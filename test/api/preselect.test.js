import { generateText, jsonSchema, stepCountIs, wrapLanguageModel } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { expect, test } from 'vitest';
import {
  aiSdkAdapter,
  anthropicAdapter,
  openaiChatAdapter,
  openaiResponsesAdapter,
  openConversation,
} from '../../src/index.ts';
import { replayServer } from '../suites/hosts/crowd.js';
import { NEW, OLD, stdioClient } from '../support/client.js';
import { scratch } from '../support/scratch.js';
import { open, ownTool } from './open.js';

const WORDING = {
  move_file: 'Move or rename a file.',
  read_file: 'Read a file.',
  delete_file: 'Delete a file.',
  create_issue: 'Open an issue in the tracker.',
  close_issue: 'Close an issue.',
  send_email: 'Send an email.',
  get_weather: 'The weather of a city.',
};
const shop = Object.fromEntries(
  Object.entries(WORDING).map(([name, description]) => [
    name,
    ownTool(() => `${name} ran`, { description, effect: name === 'read_file' ? 'read' : 'write' }),
  ]),
);
const user = (content) => ({ role: 'user', content });
const RENAME = 'Please rename the file plums.txt to jam.txt.';
const ISSUE = 'Good. Now create an issue about the spoilt plums, for Marta.';
const namesOf = (tools) => tools.map((tool) => tool.function?.name ?? tool.name);
const chosenOf = (tools) => namesOf(tools.filter((tool) => !tool.defer_loading)).filter((name) => /^shop/.test(name));

async function conversationWith(config, caller) {
  return openConversation(
    await open({ config: { expose: 'search', preselect: 2, ...config }, tools: { shop }, caller }),
  );
}

test.each([
  ['Anthropic', anthropicAdapter, 'messages'],
  ['Chat', openaiChatAdapter, 'messages'],
  ['Responses', openaiResponsesAdapter, 'input'],
])('%s: the list only grows at its end, and only for a prompt that needs it', async (_, adapterOf, key) => {
  const adapter = adapterOf(await conversationWith());
  const toolsFor = async (prompts, by = adapter) =>
    (await by.prepare({ [key]: prompts.map(user), tools: [{ name: 'mine' }] })).tools;
  const first = await toolsFor([RENAME]);
  expect(namesOf(first).slice(-3)).toEqual(['mine', 'shop__move_file', expect.stringMatching(/_file$/)]);
  expect(namesOf(first)).toContain('search_tools');
  const idle = [RENAME, 'Yes, go ahead.', 'Rename the other file too.', 'Thanks!'];
  expect(await toolsFor(idle)).toEqual(first);
  const second = await toolsFor([...idle, ISSUE]);
  expect(second).toEqual([...first, expect.anything()]);
  expect(namesOf(second).at(-1)).toBe('shop__create_issue');
  expect(await toolsFor(['A summary, after a compaction.'])).toEqual(second);
  expect(await toolsFor([...idle, ISSUE], adapterOf(await conversationWith()))).toEqual(second);
});

test("with the API's deferred loading, only the first prompt chooses", async () => {
  const adapter = anthropicAdapter(await conversationWith(), { deferLoading: true });
  const { tools } = await adapter.prepare({ messages: [user(RENAME)] });
  expect(chosenOf(tools)).toHaveLength(2);
  expect(namesOf(tools).filter((name) => /^shop/.test(name))).toHaveLength(7);
  expect((await adapter.prepare({ messages: [user(RENAME), user(ISSUE)] })).tools).toEqual(tools);
});

test('roles, scopes and the budget bind it, and a result is no prompt', async () => {
  const chosen = async (config, caller, content = RENAME) =>
    chosenOf(
      (await anthropicAdapter(await conversationWith(config, caller)).prepare({ messages: [user(content)] })).tools,
    );
  expect(await chosen({}, { scopes: ['read'] })).toEqual(['shop__read_file']);
  const roles = { clerk: { preselect: 1, onDemand: ['shop.*', '!shop.move_file', '!shop.read_file'] } };
  expect(await chosen({ roles }, { role: 'clerk' })).toEqual(['shop__delete_file']);
  expect(await chosen({ budget: 40 })).toEqual(['shop__move_file']);
  expect(await chosen({ preselect: 0 })).toEqual([]);
  expect(await chosen({}, {}, [{ type: 'tool_result', tool_use_id: 'a', content: RENAME }])).toEqual([]);
  expect(await chosen({ preselect: 1 }, {}, `${'lorem ipsum '.repeat(5000)}${RENAME}`)).toEqual(['shop__move_file']);
});

async function gardenConversation(instructions, more) {
  const world = scratch();
  const tools = ['water', 'feed'].map((verb) => ({ name: `${verb}_plants`, description: 'Tend.', inputSchema: {} }));
  const { command, args } = replayServer(world, 'garden', { instructions, tools });
  const config = { servers: { garden: { command, args } }, expose: 'search', preselect: 2, ...more };
  return openConversation(await open({ config }, world));
}

test.each([
  ['an adapter', false],
  ['the program', true],
])("a server's instructions come once where %s preselects, and no request changes them", async (_, byHand) => {
  const conversation = await gardenConversation('Only at dusk.');
  if (byHand) await conversation.preselect('Water the plants.');
  const adapter = anthropicAdapter(conversation);
  const request = () => adapter.prepare({ system: conversation.instructions, messages: [user('Water the plants.')] });
  const first = await request();
  expect(JSON.stringify(first).match(/Only at dusk/g)).toHaveLength(1);
  expect(await request()).toEqual(first);
});

test("a server's instructions count against the budget", async () => {
  async function chosen(budget) {
    const conversation = await gardenConversation('Only at dusk. '.repeat(200), { budget });
    await conversation.preselect('Water the plants.');
    return namesOf(conversation.tools()).filter((name) => /^garden/.test(name)).length;
  }
  expect([await chosen(500), await chosen(1000)]).toEqual([0, 2]);
});

test('the AI SDK shows the chosen tools alone, and runs them', async () => {
  const { tools, middleware } = aiSdkAdapter(await conversationWith(), { jsonSchema });
  const usage = { inputTokens: {}, outputTokens: {} };
  const content = [{ type: 'tool-call', toolCallId: 'a', toolName: 'shop__move_file', input: '{}' }];
  const model = new MockLanguageModelV3({ doGenerate: { content, usage, finishReason: { unified: 'tool-calls' } } });
  const { steps } = await generateText({
    model: wrapLanguageModel({ model, middleware }),
    tools,
    prompt: RENAME,
    stopWhen: stepCountIs(2),
  });
  const [first, second] = model.doGenerateCalls.map((call) => call.tools);
  expect([chosenOf(first).length, second]).toEqual([2, first]);
  expect(steps[0].toolResults[0].output.content[0].text).toBe('move_file ran');
});

test.each([OLD, NEW])('over MCP %s, a client gives its prompt and hands the names back', async (version) => {
  const world = scratch();
  const entries = Object.entries(WORDING).map(
    ([name, description]) => `${name}: { description: '${description}', inputSchema: {}, execute: () => 'ran' }`,
  );
  world.write('tools.mjs', `export default { ${entries} };`);
  const tools = { 'shop.send_email': { manual: true } };
  world.write('tare.yaml', { servers: { shop: { module: 'tools.mjs' } }, expose: 'search', preselect: 2, tools });
  const host = await stdioClient(world.start(['serve', '--trust']), { version });
  const list = (prompt, names) =>
    host.request('tools/list', { _meta: { 'tare/prompt': prompt, 'tare/preselected': names } });
  const first = await list(RENAME);
  expect(first._meta['tare/preselected']).toEqual(chosenOf(first.tools));
  const second = await list(ISSUE, [...first._meta['tare/preselected'], 'shop__send_email']);
  expect(namesOf(second.tools)).toEqual([...namesOf(first.tools), 'shop__create_issue']);
  expect(chosenOf(await host.list())).toEqual([]);
  await expect(list(7)).rejects.toMatchObject({ code: -32602 });
});
