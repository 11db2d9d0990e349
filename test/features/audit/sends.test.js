// The shapes here were read from the hosts' real requests; test/suites/hosts holds the model against the hosts themselves.
import { describe, expect, test } from 'vitest';
import { everyTurnOf, familiesOf } from '../../../src/features/audit/totals.ts';
import { chargesOf } from '../../../src/features/audit/weigh-host.ts';
import { counter, manyTools, ofKind, project, skillText, toolsNamed } from './setups.js';

const server = (tools, more) => [{ server: 's', tools, ...more }];
const OFF = { env: { ENABLE_TOOL_SEARCH: 'false' } };
const loadings = (items) => [...new Set(ofKind(items, 'tool').map(({ loading }) => loading))];

function sentTool(id, tool, options) {
  return chargesOf(project().discover(id, options), server([tool]), counter).find((charge) => charge.tool).tool;
}

describe("Claude Code's tool search", () => {
  test.for([
    [{}, 'deferred'],
    [{ ENABLE_TOOL_SEARCH: 'true' }, 'deferred'],
    [{ ENABLE_TOOL_SEARCH: '0' }, 'sent'],
    [{ CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: '1' }, 'sent'],
    [{ ENABLE_TOOL_SEARCH: 'auto' }, 'sent'],
    [{ ENABLE_TOOL_SEARCH: 'auto:1' }, 'deferred'],
  ])('with %o tools are %s', ([env, loading]) => {
    expect(loadings(project().weigh('claude-code', server(manyTools(60, 300)), { env }))).toEqual([loading]);
  });

  test('the strongest settings file decides, over the environment', () => {
    const world = project();
    world.write('~/.claude/settings.json', { env: { ENABLE_TOOL_SEARCH: 'true' } });
    expect(world.discover('claude-code', OFF).toolSearch).toEqual({ state: 'on' });
    const path = world.write('.claude/settings.local.json', { env: { ENABLE_TOOL_SEARCH: false } });
    expect(world.discover('claude-code').toolSearch).toMatchObject({ state: 'off', setBy: { path, line: 3 } });
  });

  test('a tool that asks to stay loaded does', () => {
    const [tool] = toolsNamed(['a']);
    const [item] = ofKind(
      project().weigh('claude-code', server([{ ...tool, _meta: { 'anthropic/alwaysLoad': true } }])),
      'tool',
    );
    expect(item).toMatchObject({ loading: 'sent', deferrable: false, everyTurn: item.ifLoaded });
  });
});

test('Codex defers only for a model in its catalogue, or in the one that it fetched', () => {
  const world = project();
  const under = (model) => loadings(world.weigh('codex', server(toolsNamed(['a'])), { model }))[0];
  expect([undefined, 'gpt-5.5', 'local-27b', 'gpt-9'].map(under)).toEqual(['deferred', 'deferred', 'sent', 'sent']);
  world.write('~/.codex/models_cache.json', { models: [{ slug: 'gpt-9', supports_search_tool: true }] });
  expect(under('gpt-9')).toBe('deferred');
});

describe('edits to a tool', () => {
  const properties = {
    format: { type: 'string', format: 'uuid', default: 'x' },
    n: { type: ['integer', 'null'] },
    c: { const: 'k' },
  };
  const tool = {
    name: 'get.it',
    title: 'T',
    inputSchema: { type: 'object', properties, $defs: { Unused: {} } },
    outputSchema: { type: 'object' },
  };

  test('Codex keeps only the keywords that it knows, and shrinks a large schema', () => {
    const model = 'local-27b';
    expect(sentTool('codex', tool, { model }).inputSchema).toEqual({
      type: 'object',
      properties: { format: { type: 'string' }, n: properties.n, c: { type: 'string', enum: ['k'] } },
    });
    const large = { type: 'object', properties: { a: { type: 'string', description: 'long '.repeat(1000) } } };
    expect(sentTool('codex', { name: 'a', inputSchema: large }, { model }).inputSchema.properties).toEqual({
      a: { type: 'string' },
    });
  });

  test('OpenCode closes the object, and Gemini CLI respells null and cuts a name', () => {
    expect(sentTool('opencode', tool)).toEqual({
      name: 's_get_it',
      description: '',
      inputSchema: { ...tool.inputSchema, additionalProperties: false },
    });
    const sent = sentTool('gemini-cli', { ...tool, name: 'x'.repeat(80) });
    expect([sent.name.length, sent.inputSchema.properties.n]).toEqual([63, { type: 'integer', nullable: true }]);
  });

  test('Claude Code cuts a description and flattens a union', () => {
    const anyOf = ['a', 'b'].map((name) => ({ properties: { [name]: {} }, required: [name] }));
    const sent = sentTool('claude-code', { name: 'u', description: 'x'.repeat(5000), inputSchema: { anyOf } }, OFF);
    expect(sent.description).toHaveLength(4096);
    expect(sent.inputSchema).toEqual({
      type: 'object',
      properties: { a: {}, b: {} },
      required: [],
      additionalProperties: true,
    });
  });

  test('Claude Code drops a tool that its API would reject', () => {
    const schemas = [
      { properties: { 'a b': {} } },
      { properties: { a: { prefixItems: [] } } },
      { properties: { a: {} } },
    ];
    const tools = schemas.map((inputSchema, i) => ({ name: `t${i}`, inputSchema }));
    const items = ofKind(project().weigh('claude-code', server(tools)), 'tool');
    expect(items.map(({ loading, cut }) => [loading, cut])).toEqual([
      ['off', true],
      ['off', true],
      ['deferred', undefined],
    ]);
  });
});

test("Claude Code's listing keeps every name, and the descriptions that fit", () => {
  const world = project();
  for (let i = 0; i < 30; i++)
    world.write(`.claude/skills/s${i}/SKILL.md`, skillText(`s${i}`, `when_to_use: ${'often '.repeat(200)}\n`));
  const described = (options) => {
    const skills = ofKind(world.weigh('claude-code', [], options), 'skill');
    expect(skills.every(({ everyTurn }) => everyTurn > 0)).toBe(true);
    return skills.filter(({ cut }) => !cut).length;
  };
  expect(described({ model: 'claude-sonnet-4-6' })).toBe(1);
  expect(described()).toBe(19);
  expect(described({ env: { SLASH_COMMAND_TOOL_CHAR_BUDGET: '100000' } })).toBe(30);
});

test('what a host puts around all memory counts once', () => {
  const world = project();
  for (const name of ['a', 'b', 'c']) world.write(`.claude/rules/${name}.md`, 'Be brief.');
  const [first, second, third] = ofKind(world.weigh('claude-code'), 'memory').map(({ everyTurn }) => everyTurn);
  expect(first).toBeGreaterThan(second + 30);
  expect(third).toBe(second);
});

test('a server that is off, or whose tools are all denied, costs nothing', () => {
  const world = project();
  const catalogs = server(toolsNamed(['a']), { instructions: 'Use it well.' });
  const bare = everyTurnOf(world.weigh('opencode'));
  const entry = { type: 'local', command: ['x'] };
  for (const settings of [
    { mcp: { s: { ...entry, enabled: false } } },
    { mcp: { s: entry }, tools: { 's_*': false } },
  ]) {
    world.write('opencode.json', settings);
    expect(everyTurnOf(world.weigh('opencode', catalogs))).toBe(bare);
  }
});

test('families go by the first word of a name, and add up to the whole', () => {
  const items = project().weigh('generic', server(toolsNamed(['get_a', 'get_b', 'listX', 'listY', 'ping', 'API-one'])));
  const families = familiesOf(items);
  expect(Object.fromEntries(families.map(({ name, count }) => [name, count]))).toEqual({
    'get_*': 2,
    'list*': 2,
    ping: 1,
    'API-one': 1,
  });
  expect(everyTurnOf(families)).toBe(everyTurnOf(items));
});
