import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { get_encoding } from 'tiktoken';
import { describe, expect, onTestFinished, test } from 'vitest';
import { billLines } from '../../../src/features/audit/terminal/bill-lines.ts';
import { painter } from '../../../src/render/terminal.ts';
import { estimateForClaude, hasEarlierTokenizer } from '../../../src/tokens/estimates/claude.ts';
import { findingOf, manyTools, ofKind, project, toolsNamed } from './setups.js';

/** A project with saved tools, so that no server starts. */
function withTools(tools) {
  const world = project();
  const from = [world.write('big.json', { tools })];
  return { ...world, audit: (options) => world.audit({ from, ...options }) };
}

const shown = (world, bill, view) =>
  billLines(bill, { paint: painter(false), columns: 80, detail: false, cwd: world.dir, home: world.home, ...view });

describe('counting', () => {
  const tool = {
    name: '請求書_find',
    description: 'Finds 🧾 <|endoftext|> rows.\r\n\tIt isn’t slow.',
    inputSchema: { type: 'object', properties: { q: { type: 'string' } } },
    outputSchema: { type: 'object' },
  };

  test.for(['o200k_base', 'cl100k_base'])('%s equals tiktoken, and bytes stand apart', async (tokenizer) => {
    const bill = await withTools([tool]).audit({ tokenizer });
    const { outputSchema, ...sent } = tool;
    const oracle = get_encoding(tokenizer);
    onTestFinished(() => oracle.free());
    const tokens = oracle.encode_ordinary(JSON.stringify(sent)).length;
    const bytes = { description: 54, inputSchema: 54, outputSchema: 17 };
    expect(bill).toMatchObject({
      tokenizer,
      hosts: [{ id: 'generic', everyTurn: tokens, items: [{ tokens, bytes }] }],
    });
  });

  test("a local model's tokenizer.json counts in its own way", async () => {
    const world = project();
    const tokenizer = world.write('model/tokenizer.json', {
      added_tokens: [],
      normalizer: null,
      pre_tokenizer: { type: 'WhitespaceSplit' },
      post_processor: null,
      decoder: null,
      model: { type: 'BPE', vocab: { a: 0, b: 1, ab: 2, '?': 3 }, merges: [['a', 'b']], unk_token: '?' },
    });
    world.write('AGENTS.md', 'ab abab ba');
    const bill = await world.audit({ tokenizer: world.path('model') });
    expect([bill.tokenizer, ofKind(bill.hosts[0].items, 'memory')[0].tokens]).toEqual([tokenizer, 5]);
    await expect(world.audit({ tokenizer: world.write('other.json', { model: { type: 'Odd' } }) })).rejects.toThrow(
      /other\.json: is not a model's tokenizer/,
    );
    await expect(world.audit({ tokenizer: 'gpt2' })).rejects.toThrow(/neither a tokenizer nor a file/);
  });
});

describe('advice', () => {
  test('the largest saving comes first, and is the one that the choices show', async () => {
    const world = withTools(manyTools(60, 300));
    const { hosts, findings } = await world.audit({ hosts: ['opencode'] });
    expect(findings.map(({ rule, change }) => [rule, change])).toEqual([['tune-change', 'gateway']]);
    const [current, role, search] = hosts[0].choices;
    expect(hosts[0].choices.map(({ name, listed, extraRoundTrips }) => [name, listed, extraRoundTrips])).toEqual([
      ['current', 60, 0],
      ['static', 10, 0],
      ['search', 0, 1],
      ['code', 0, 1],
    ]);
    expect(findings[0].saves).toBe(current.everyTurn - search.everyTurn);
    expect(role.everyTurn).toBeGreaterThan(search.everyTurn + 2500);
  });

  test("saved tools get the plan's order: the host's own search first, and no gateway on top", async () => {
    const world = withTools(manyTools(60, 300));
    world.write('.claude/settings.json', { env: { ENABLE_TOOL_SEARCH: 'false' } });
    const changesOf = async (hosts) => (await world.audit({ hosts })).findings.flatMap(({ change }) => change ?? []);
    expect([await changesOf(['claude-code']), await changesOf([])]).toEqual([['tool-search'], ['gateway']]);
  });

  test('a switch that is off is named with its file, and saves what it says', async () => {
    const world = withTools(manyTools(60, 300));
    const on = await world.audit({ hosts: ['claude-code'] });
    const path = world.write('.claude/settings.json', { env: { ENABLE_TOOL_SEARCH: 'false' } });
    const off = await world.audit({ hosts: ['claude-code'] });
    expect(on.findings).toEqual([]);
    expect(off.findings[0]).toMatchObject({
      rule: 'tool-search-off',
      path,
      line: 3,
      saves: off.hosts[0].everyTurn - on.hosts[0].everyTurn,
    });
    expect(off.findings.filter(({ change }) => change === 'gateway')).toEqual([]);
  });

  test('a small set-up needs nothing', async () => {
    const world = withTools(toolsNamed(['a', 'b']));
    const bill = await world.audit({ hosts: ['opencode'] });
    expect(bill.findings).toEqual([]);
    expect(shown(world, bill).join('\n')).toContain('Nothing is worth doing');
  });

  test("a host's own limits are said to bite", async () => {
    const world = withTools(manyTools(101));
    world.write('AGENTS.md', 'word '.repeat(8000));
    const bill = await world.audit({ hosts: ['windsurf', 'codex'] });
    expect(['too-many-tools', 'memory-cut'].map((rule) => findingOf(bill, rule)?.host)).toEqual(['windsurf', 'codex']);
  });
});

describe('a window, a budget and a model', () => {
  test('both judge what is sent on every turn, to the token', async () => {
    const world = withTools(manyTools(3));
    const [{ everyTurn }] = (await world.audit()).hosts;
    expect(await world.audit({ window: everyTurn, budget: everyTurn })).toMatchObject({
      hosts: [{ fits: true, left: 0 }],
      findings: [],
    });
    expect(await world.audit({ window: everyTurn - 1, budget: everyTurn - 1 })).toMatchObject({
      hosts: [{ fits: false, left: -1 }],
      findings: [
        { rule: 'over-budget', severity: 'error' },
        { rule: 'over-window', severity: 'warn' },
      ],
    });
  });

  test("a window is judged by the model's own count", async () => {
    const world = withTools(manyTools(30));
    const [{ everyTurn, modelCount }] = (await world.audit({ model: 'claude-opus-4-7' })).hosts;
    const bill = await world.audit({ model: 'claude-opus-4-7', window: everyTurn + 1 });
    expect(bill.hosts).toMatchObject([{ fits: false, left: everyTurn + 1 - modelCount.tokens }]);
    expect(findingOf(bill, 'over-window')).toBeDefined();
  });

  test('a Claude model brings its window, dated prices and an estimate with a range', async () => {
    const { model, hosts } = await withTools(manyTools(30)).audit({ model: 'claude-haiku-4-5' });
    const [{ everyTurn, modelCount, cost, window }] = hosts;
    expect(model.prices).toMatchObject({
      uncached: 1,
      cacheWrite: 1.25,
      cacheRead: 0.1,
      asOf: expect.stringMatching(/^\d{4}-/),
    });
    expect([window, modelCount.tokens]).toEqual([200_000, Math.round(everyTurn * 1.2)]);
    expect(modelCount.low < modelCount.tokens && modelCount.tokens < modelCount.high).toBe(true);
    expect(cost.cacheWrite).toBeCloseTo((modelCount.tokens * 1.25) / 1e6, 10);
  });

  test('a window that is not known is said so, and [1m] names the long one', async () => {
    const world = withTools(manyTools(3));
    expect(findingOf(await world.audit({ model: 'my-own-7' }), 'window-unknown').fix).toContain('--window');
    expect(findingOf(await world.audit({ model: 'my-own-7', window: 8000 }), 'window-unknown')).toBeUndefined();
    expect((await world.audit({ model: 'claude-sonnet-4-5[1m]' })).hosts[0].window).toBe(1_000_000);
  });

  test('a budget with no host to judge is not met', async () => {
    expect((await project().audit({ budget: 1000 })).findings).toMatchObject([
      { rule: 'nothing-weighed', severity: 'error' },
    ]);
  });

  test('an unknown model is unpriced, never free, until the config prices it', async () => {
    const world = withTools(manyTools(3));
    const unknown = await world.audit({ model: 'my-own-7' });
    expect([unknown.hosts[0].cost, unknown.hosts[0].fits, unknown.findings[0].rule]).toEqual([
      undefined,
      undefined,
      'model-unpriced',
    ]);
    const source = world.write('tare.yaml', { prices: { 'my-own-7': { input: 2, output: 2, window: '8k' } } });
    expect(await world.audit({ model: 'my-own-7' })).toMatchObject({
      model: { window: 8000, prices: { uncached: 2, source } },
      findings: [],
    });
  });

  test('the tokenizer changed with Opus 4.7', () => {
    const earlier = [
      'claude-3-5-sonnet-20241022',
      'claude-opus-4-20250514',
      'anthropic/claude-sonnet-4.6',
      'claude-haiku-4-5',
    ];
    expect([...earlier, 'claude-opus-4-7', 'claude-sonnet-5', 'opus'].filter(hasEarlierTokenizer)).toEqual(earlier);
    expect(estimateForClaude('claude-opus-4-7', { english: 100, chinese: 0, code: 0 })).toEqual({
      tokens: 164,
      low: 142,
      high: 186,
    });
  });
});

describe('the official count', () => {
  async function countingApi(status, answer) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({ url: request.url, key: request.headers['x-api-key'], body: await json(request) });
      response.writeHead(status, { connection: 'close' }).end(JSON.stringify(answer));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());
    return {
      requests,
      env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`, ANTHROPIC_API_KEY: 'made-up-key' },
    };
  }
  const model = 'claude-haiku-4-5';

  test('is asked for only by its flag, and counts what the host sends', async () => {
    const world = withTools(toolsNamed(['a.b']));
    world.write('AGENTS.md', 'Be brief.');
    const { requests, env } = await countingApi(200, { input_tokens: 4321 });
    await world.audit({ model, env, hosts: ['opencode'] });
    expect(requests).toEqual([]);
    const [{ modelCount }] = (await world.audit({ model, env, hosts: ['opencode'], officialCount: true })).hosts;
    expect(modelCount).toMatchObject({ basis: 'reported', tokens: 4321 + modelCount.estimated });
    const body = { model, system: expect.stringContaining('Be brief.'), tools: [{ name: 'big_a_b' }] };
    expect(requests).toMatchObject([{ url: '/v1/messages/count_tokens', key: 'made-up-key', body }]);
  });

  test('needs a key and a Claude model, and a refusal leaves the estimate', async () => {
    const world = withTools(toolsNamed(['a']));
    const { env } = await countingApi(401, { error: { message: 'invalid key made-up-key' } });
    await expect(world.audit({ model, officialCount: true })).rejects.toThrow(/ANTHROPIC_API_KEY/);
    await expect(world.audit({ model: 'gpt-5.5', env, officialCount: true })).rejects.toThrow(/Claude model/);
    expect(await world.audit({ model, env, officialCount: true })).toMatchObject({
      hosts: [{ modelCount: { basis: 'estimated' } }],
      findings: [{ rule: 'count-failed', message: expect.stringMatching(/401: invalid key \*\*\*$/) }],
    });
  });
});

describe('at a terminal', () => {
  test('the answer comes first, within a screen, and --detail has the rest', async () => {
    const world = withTools([...manyTools(60, 300), ...toolsNamed([`請求書${'x'.repeat(200)}\x1b[2J`], 900)]);
    const bill = await world.audit({ hosts: ['opencode'], model: 'claude-haiku-4-5' });
    const lines = shown(world, bill);
    expect(lines[0]).toMatch(/^OpenCode sends [\d,]+ tokens on every turn \(o200k_base\)$/);
    const order = ['everything loaded', 'fits a window', 'Tools', 'Families', 'Wire bytes', 'What to do', 'Choices'];
    const places = order.map((words) => lines.findIndex((line) => line.includes(words)));
    expect(places).toEqual(places.filter((place) => place > 0).sort((a, b) => a - b));
    expect(lines.length).toBeLessThan(45);
    expect(lines.filter((line) => line.length > 80 || line.includes('\x1b'))).toEqual([]);
    expect(shown(world, bill, { detail: true }).filter((line) => line.includes('big.put_thing59'))).toHaveLength(2);
  });

  test('several hosts get a line each, and the same advice is not given twice', async () => {
    const world = project();
    world.write('AGENTS.md', `# A\n## Build\n## Releasing\n${'Do the next thing.\n'.repeat(300)}`);
    world.write('opencode.json', {});
    world.write('.cursor/mcp.json', '{');
    const text = shown(world, await world.audit()).join('\n');
    expect(text).toMatch(/^Hosts .*\n {2}Codex .*\n {2}OpenCode .*\n {2}Cursor \* .*incomplete/);
    expect(text.match(/Move the section "Releasing"/g)).toHaveLength(1);
    expect(text).toContain('error: .cursor/mcp.json:1: not valid JSON');
  });

  test("of several hosts with tools, only the heaviest's tables come without --detail", async () => {
    const world = withTools(manyTools(60, 300));
    const bill = await world.audit({ hosts: ['opencode', 'gemini-cli'] });
    const headings = (view) =>
      shown(world, bill, view).flatMap((line) => /^(?:[\w ]+ sends|Tools|What to do|Choices)/.exec(line) ?? []);
    expect(headings()).toEqual(['Gemini CLI sends', 'Tools', 'What to do', 'Choices', 'OpenCode sends', 'What to do']);
    expect(headings({ detail: true })).toHaveLength(8);
  });

  test('a server that is off is named, and one called memory is not taken for the memory files', async () => {
    const world = withTools(manyTools(2).map((tool) => ({ ...tool, server: 'memory' })));
    world.write('AGENTS.md', 'Be brief.');
    const path = world.write('opencode.json', { mcp: { old: { type: 'local', command: ['x'], enabled: false } } });
    const bill = await world.audit({ hosts: ['opencode'] });
    expect(bill.hosts[0].serversOff).toEqual([{ name: 'old', reason: 'its entry has enabled: false', path, line: 3 }]);
    expect(shown(world, bill).join('\n')).toMatch(
      /memory server +2 tools.*memory files +AGENTS.md.*Switched off: old\./s,
    );
    expect(shown(world, bill, { detail: true })).toContain(
      '  old is off, since its entry has enabled: false (opencode.json:3).',
    );
  });

  test('where nothing could be weighed, there is no total of 0 and no verdict', async () => {
    const world = project();
    world.write('tare.yaml', { servers: { a: { command: 'x' } } });
    const text = shown(world, await world.audit()).join('\n');
    expect(text).toMatch(/^A generic host: nothing could be weighed\n\nwarning: tare.yaml: Not started/);
    expect(text).not.toContain('What to do');
  });

  test('exit codes tell a finding from wrong usage', async () => {
    const world = withTools(manyTools(3));
    const from = ['--from', 'big.json'];
    const runs = [
      [],
      [...from, '--budget', '10'],
      [...from, '--html', 'bill.html'],
      ['--host', 'claude'],
      [...from, '--probe'],
    ];
    const results = await Promise.all(runs.map((args) => world.tare(args)));
    expect(results.map(({ code }) => code)).toEqual([0, 1, 0, 2, 2]);
    expect(results[0].stdout).toContain('Found no files of any host');
    expect(world.read('bill.html')).toContain('get_thing0');
    expect(results[3].stderr).toMatch(/^tare: there is no host "claude". Did you mean claude-code\?/);
  });
});
