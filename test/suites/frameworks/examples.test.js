import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startStandIn } from '../../../src/features/audit/probe/stand-in.ts';
import { finished, ROOT, scratch } from '../../support/scratch.js';
import { replayServer } from '../hosts/crowd.js';

const PINNED = join(process.env.TARE_FRAMEWORKS, 'node_modules');
const OWN = join(ROOT, 'node_modules');
// The frameworks need a newer Node than tare does, and it runs TypeScript as it is.
const NODE = join(PINNED, `node-linux-${process.arch}/bin/node`);

/** A user's project with the examples, tare, and the packages of one folder. */
function projectOn(modules) {
  const world = scratch();
  for (const name of ['frameworks', 'python'])
    cpSync(join(ROOT, 'examples', name), world.path(name), { recursive: true });
  world.write('package.json', { type: 'module' });
  mkdirSync(world.path('node_modules'));
  for (const name of readdirSync(modules)) symlinkSync(join(modules, name), world.path(`node_modules/${name}`));
  symlinkSync(ROOT, world.path('node_modules/tare'));
  return world;
}

test.each([
  ['the pinned frameworks', PINNED, ['ai-sdk', 'claude-agent', 'langchain', 'openai-agents']],
  ['AI SDK 6', OWN, ['ai-sdk']],
])('the examples compile strictly with %s', async (_, modules, names) => {
  const world = projectOn(modules);
  const types = { types: ['node'], typeRoots: [join(OWN, '@types')] };
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'es2023',
    ...types,
  };
  world.write('tsconfig.json', { compilerOptions, files: names.map((name) => `frameworks/${name}.ts`) });
  const { code, stdout } = await finished(world.launch(process.execPath, [join(OWN, 'typescript/bin/tsc')]));
  expect([stdout, code]).toEqual(['', 0]);
});

function runExample(world, name, model) {
  onTestFinished(model.close);
  const env = {
    OPENAI_BASE_URL: `${model.url}/v1`,
    OPENAI_API_KEY: 'scripted',
    ANTHROPIC_BASE_URL: name === 'ai-sdk' ? `${model.url}/v1` : model.url,
    ANTHROPIC_API_KEY: 'scripted',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '60000',
  };
  return finished(world.launch(NODE, [`frameworks/${name}.ts`], { env }));
}

const withoutMarks = (value) => JSON.stringify(value, (key, each) => (key === 'cache_control' ? undefined : each));

test.each([
  ['ai-sdk', 'AI SDK 7', PINNED],
  ['ai-sdk', 'AI SDK 6', OWN],
  ['openai-agents', "OpenAI's Agents SDK", PINNED],
  ['langchain', 'LangChain', PINNED],
  ['claude-agent', 'the Claude Agent SDK', PINNED],
])('%s.ts follows its flow on %s', async (name, _, modules) => {
  const world = projectOn(modules);
  const requests = [];
  const refund = ['call_tool', { name: 'shop.refund', arguments: { order: 'A17', amount: 40 } }];
  const calls = [refund, ['shop__get_order', { order: 'A17' }], refund];
  const model = await startStandIn((request) => {
    if (request.tools.length === 0) return { text: 'A title.' };
    requests.push(request);
    const [wanted, args] = calls[request.results.length] ?? [];
    const usage = { input: 100, output: 10 };
    if (!wanted) return { text: 'Refunded.', usage };
    return { call: { name: request.tools.find((tool) => tool.name.endsWith(wanted)).name, args }, usage };
  });
  const { stdout, stderr } = await runExample(world, name, model);
  expect(stdout, stderr).toMatch(/Refunded\..*status: 'done'/s);

  const [early, order, refunded] = requests.at(-1).results;
  expect(early).toContain('belongs to step "pay"');
  expect(order).toContain('A17 cost 40');
  expect(refunded).toContain('refunded 40 for A17');
  const sent = requests.map(({ texts, results }) => [...texts, ...results].join('\n'));
  expect(sent.map((text) => text.includes('Look the order up, and check'))).toEqual([true, true, true, true]);
  expect(sent.map((text) => text.includes('Never refund more than was paid'))).toEqual([false, false, true, true]);
  for (const [i, later] of requests.slice(1).entries()) {
    const earlier = requests[i];
    expect(withoutMarks(later.body.tools)).toBe(withoutMarks(earlier.body.tools));
    expect(later.texts.slice(0, earlier.texts.length)).toEqual(earlier.texts);
  }
  const turns = world.read('turns.jsonl').trim().split('\n').map(JSON.parse);
  expect(turns.map((turn) => turn.calls[0]?.tool)).toEqual(['shop.refund', 'shop.get_order', 'shop.refund', undefined]);
  expect((await world.json(['usage', '--turns', 'turns.jsonl'])).totals.turns).toBe(4);
});

const hall = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: 'object', properties },
});
const CATALOGS = {
  'the-hall': {
    instructions: 'Sweep before you count.',
    tools: [
      hall('count-chairs', 'Count the chairs.', { row: { type: 'number' }, kind: { type: 'string', required: true } }),
      hall('count_chairs', 'Say how many there were last year.'),
      hall('open-door', 'Open the door.'),
    ],
  },
  desk: { instructions: 'Be brief.', tools: [hall('ring-bell', 'Ring the bell.')] },
};

test.each(['ai-sdk', 'openai-agents', 'langchain', 'claude-agent'])(
  "%s.ts leaves the names, the schemas and the checks of a server's tools to tare",
  async (name) => {
    const world = projectOn(PINNED);
    const servers = Object.fromEntries(
      Object.entries(CATALOGS).map(([server, catalog]) => {
        const { command, args } = replayServer(world, server, catalog);
        return [server, { command, args, startTimeout: '2m' }];
      }),
    );
    const roles = { clerk: { preselect: 1, tools: ['desk.*'], onDemand: ['*'] } };
    world.write('frameworks/tare.yaml', { ...parse(world.read('frameworks/tare.yaml')), servers, roles });
    const example = world.read(`frameworks/${name}.ts`).replace('Refund order A17.', 'Count the chairs in a row.');
    world.write(`frameworks/${name}.ts`, example.replace('tools: { shop }', "$&, caller: { role: 'clerk' }"));
    const requests = [];
    const model = await startStandIn((request) => {
      if (request.tools.length === 0) return { text: 'A title.' };
      requests.push(request);
      const args = [{ row: '4' }, { row: 'last' }][request.results.length];
      return args ? { call: { name: request.tools.at(-1).name, args } } : { text: 'Counted.' };
    });
    const { stdout, stderr } = await runExample(world, name, model);
    expect(stdout, stderr).toContain('Counted.');

    const { tools, results, body } = requests.at(-1);
    expect(tools.filter((tool) => /hall|desk/.test(tool.name))).toHaveLength(2);
    expect(JSON.stringify(body.tools.at(-1))).toContain('"row":{"type":"number"}');
    expect(results).toEqual([
      expect.stringContaining('ran count-chairs'),
      expect.stringContaining('row must be number'),
    ]);
    expect(
      JSON.stringify(body)
        .match(/Sweep before|Be brief/g)
        .sort(),
    ).toEqual(['Be brief', 'Sweep before']);
    expect(JSON.parse(world.read('turns.jsonl').split('\n')[0]).calls).toEqual([{ tool: 'the-hall.count-chairs' }]);
  },
);

test("a framework's own tool keeps its failure, its approval and its schema", async () => {
  const world = projectOn(PINNED);
  world.write(
    'tools.js',
    `import { tool as agents } from '@openai/agents';
    import { tool as langchain } from 'langchain';
    import * as z from 'zod';
    const parameters = z.object({ n: z.number() });
    export default [
      agents({ name: 'fails', description: '', parameters, execute() { throw new Error('no'); } }),
      agents({ name: 'asks', description: '', parameters, needsApproval: true, execute: () => 'ran' }),
      agents({ name: 'off', description: '', parameters, isEnabled: false, execute: () => 'ran' }),
      langchain(({ n }) => 'got ' + n, { name: 'doubles', schema: z.object({ n: z.number().transform((n) => 2 * n) }) }),
    ];`,
  );
  world.write(
    'main.js',
    `import { openTare } from 'tare';
    const tare = await openTare({ config: { servers: { shop: { module: 'tools.js', startTimeout: '2m' } } } });
    const results = [];
    for (const name of ['fails', 'asks', 'off', 'doubles']) results.push(await tare.call('shop.' + name, { n: 2 }));
    console.log(JSON.stringify(results.map(({ isError, content }) => [isError === true, content[0].text])));
    await tare.close();`,
  );
  const { stdout, stderr } = await finished(world.launch(NODE, ['main.js']));
  expect(JSON.parse(stdout || JSON.stringify(stderr))).toEqual([
    [true, expect.stringContaining('An error occurred')],
    [true, expect.stringContaining('tare approve')],
    [true, 'This tool is not enabled.'],
    [false, 'got 4'],
  ]);
});

test.each(['in the program', 'in a module'])(
  "a framework's tool %s gives images as images, and no failure as a success",
  async (where) => {
    const world = projectOn(PINNED);
    world.write(
      'tools.js',
      `import { tool as claude } from '@anthropic-ai/claude-agent-sdk';
    import { tool as agents } from '@openai/agents';
    import { tool as langchain, ToolMessage } from 'langchain';
    import * as z from 'zod';
    import * as zod3 from 'zod/v3';
    const schema = z.object({ type: z.string() });
    const ofAgents = (name, execute, more) => agents({ name, description: '', parameters: schema, execute, ...more });
    const message = (content, status) => new ToolMessage({ content, status, tool_call_id: 'a' });
    export default [
      ofAgents('late', () => new Promise((done) => setTimeout(done, 60_000).unref()), { timeoutMs: 300 }),
      ofAgents('draws', () => ({ type: 'image', image: { data: Buffer.from('hi'), mediaType: 'image/png' } })),
      ofAgents('links', () => ({ type: 'image', image: 'https://example.com/a.png', mediaType: 'image/png' })),
      langchain(() => message('declined', 'error'), { name: 'declines', schema }),
      langchain(() => message([{ type: 'image_url', image_url: { url: 'data:image/png;base64,aGk=' } }]), { name: 'paints', schema }),
      claude('older', '', { type: zod3.string() }, async ({ type }) => ({ content: [{ type: 'text', text: type }] })),
    ];`,
    );
    const options =
      where === 'in a module'
        ? "{ config: { servers: { shop: { module: 'tools.js', startTimeout: '2m' } } } }"
        : '{ config: {}, tools: { shop } }';
    world.write(
      'main.js',
      `import { openTare } from 'tare';
    import shop from './tools.js';
    const tare = await openTare(${options});
    const results = {};
    for (const { name } of shop) results[name] = await tare.call('shop.' + name, { type: 'jar' });
    console.log(JSON.stringify(results));
    await tare.close();`,
    );
    const { stdout, stderr } = await finished(world.launch(NODE, ['main.js']));
    const said = (text) => ({ content: [{ type: 'text', text }] });
    const image = { content: [{ type: 'image', data: 'aGk=', mimeType: 'image/png' }] };
    expect(JSON.parse(stdout || JSON.stringify(stderr))).toMatchObject({
      late: { ...said(expect.stringContaining('The outcome of shop.late is unknown')), isError: true },
      draws: image,
      links: said(expect.stringContaining('https://example.com/a.png')),
      declines: { ...said('declined'), isError: true },
      paints: image,
      older: said('jar'),
    });
  },
);
