import { expect, test } from 'vitest';
import { parseConfig } from '../../../src/config/load.ts';
import { lintTools } from '../../../src/features/lint/tools/lint-tools.ts';
import { loadCounter } from '../../../src/tokens/counter.ts';
import { definition, number, object, READ_ONLY, serversOf, string } from '../../catalog/fixtures.js';

const counter = await loadCounter();
const lint = (table, rest = {}) => lintTools({ catalogs: serversOf(table), counter, ...rest });
const brief = (findings) => findings.map(({ rule, severity }) => `${severity} ${rule}`);
const byId = object({ id: string }, { required: ['id'] });
const config = (...lines) => parseConfig(lines.join('\n'), 'tare.yaml');

test.each([
  ['search_notes: Search the stored notes by keyword.', 'find_notes: Search stored notes by a keyword.', true],
  ['get_user: Get a user by id.', 'fetchUserInfo: Retrieve information about a user by id.', true],
  ['export_rows: Write all rows of the table out as CSV.', 'dump: Write all rows of a table out as CSV.', true],
  ['read_file: Read a file. Deprecated: use read_text_file.', 'read_text_file: Give the text that a path holds.', true],
  ['get_issue: Get an issue of a project by its id.', 'get_label: Get a label of a project by its id.', false],
  ['create_tag: Create a tag.', 'delete_tag: Delete a tag.', false],
  ['turn_on: Turn the lamp on.', 'turn_off: Turn the lamp off.', false],
  ['list_milestones: List milestones.', 'list_group_milestones: List group milestones.', false],
  ['set_relay_1: Switch relay 1.', 'set_relay_2: Switch relay 2.', false],
])('%j and %j are twins: %s', async (one, other, twins) => {
  const tools = [one, other].map((text) => definition(...text.split(/: (.*)/).slice(0, 2), byId));
  expect(brief(await lint({ s: tools }))).toEqual(twins ? ['warn duplicate-tools'] : []);
});

test('a group of twins is one finding, and copies on two servers are a note', async () => {
  const tools = ['get_user', 'fetch_user', 'read_user'].map((name) => definition(name, 'Get a user.', byId));
  expect(await lint({ s: tools }, { pathOf: (server) => `${server}.json` })).toMatchObject([
    { path: 's.json', message: expect.stringContaining('s.fetch_user, s.get_user and s.read_user') },
  ]);
  expect(brief(await lint({ a: [tools[0]], b: [tools[0]] }))).toEqual(['info duplicate-tools']);
});

test.each([
  ['status', 'One of "todo", "doing" or "done".', ['todo', 'doing', 'done']],
  ['tier', 'Allowed values: free, pro, team', ['free', 'pro', 'team']],
  ['tier', "The plan, either 'free' or 'pro'", ['free', 'pro']],
  ['sortOrder', 'Sort order (asc or desc)', ['asc', 'desc']],
  ['priority', 'Priority: low, medium, or high. Defaults to low.', ['low', 'medium', 'high']],
  ['state', 'Must be open or closed.', ['open', 'closed']],
  ['method', "Options are:\n- 'add' - adds one\n- 'drop' - drops one", ['add', 'drop']],
  ['sort', '可选值：time(时间)、price(价格)', ['time', 'price']],
  ['lang', "A language code (e.g. 'ko', 'en')"],
  ['type', 'Valid values include: deals, leads'],
  ['type', 'Possible values for it include `a` or `b` (either `a` or `b`).'],
  ['ref', 'Git reference (branch, tag, or commit)'],
  ['assignee', "A login, 'none' or 'any'"],
  ['scope', 'Comma-separated, one of: read, write'],
  ['regex', 'Provide either text or regex, not both.'],
])('%s, described as %j, should be an enum of %j', async (name, description, values) => {
  const fixes = async (rest) =>
    (await lint({ s: [definition('t', 'Does.', object({ [name]: { ...string, description, ...rest } }))] })).map(
      ({ fix }) => fix,
    );
  expect(await fixes({})).toEqual(values ? [expect.stringContaining(JSON.stringify(values))] : []);
  expect(await fixes({ enum: ['a'] })).toEqual([]);
});

test.each([
  [definition('t', ' '), 'warn empty-description', /s\.t has no description/],
  [definition('t', 'word '.repeat(900)), 'warn description-cut', /4,500 characters; Claude Code/],
  [
    definition('t', 'Does.', object({ a: { ...string, description: 'word '.repeat(2100) } })),
    'warn oversized-definition',
    /2,1\d\d tokens/,
  ],
  [definition('t', 'Does.', object({}, { $defs: { Old: byId } })), 'warn unreachable-defs', /Old/],
  [definition('files/read', 'Does.'), 'warn name-rejected', /"\/"/],
  [definition('t'.repeat(65), 'Does.'), 'warn name-rejected', /65 characters/],
  [definition('t', 'Does.', object({}, { oneOf: [byId] })), 'warn schema-rejected', /oneOf at the top/],
  [definition('t', 'Does.', object({ 'filter[a]': string })), 'warn schema-rejected', /"filter\[a\]"/],
  [definition('t', 'Does.', object({ rows: { type: 'array' } })), 'warn schema-rejected', /"rows" has no "items"/],
  [definition('t', 'Does.', object({ a: { $ref: '#/$defs/Gone' } })), 'error schema-rejected', /Gone" leads nowhere/],
  [definition('t', 'Does.', object({ a: { type: 'str' } })), 'error schema-rejected', /"type" of "a"/],
])('one faulty definition gives one finding (%#)', async (tool, found, message) => {
  const findings = await lint({ s: [tool] });
  expect(brief(findings)).toEqual([found]);
  expect(findings[0].message).toMatch(message);
});

const pay = [
  definition('lookup', 'Look up an order.', byId, READ_ONLY),
  definition('refund', 'Pay back.', byId),
  definition('purge', 'Wipe.'),
];

test('entries that match no tool are named with their line, unless their server is unknown', async () => {
  const lines = [
    'servers: { pay: { command: x }, down: { command: x } }',
    'roles:',
    '  clerk:',
    '    - pay.lookup',
    '    - pay.refnud',
    '    - down.*',
    '  boss: { onDemand: [pya.*] }',
    'tools:',
    '  pay.purge: { manual: true }',
    '  pay.refunds: { ask: true }',
    '  host.Bash: { ask: true }',
    '  run_code: { timeout: 1s }',
  ];
  const findings = await lint({ pay }, { config: config(...lines) });
  expect(findings.toSorted((a, b) => a.line - b.line)).toMatchObject([
    { rule: 'tool-in-no-role', message: 'No role has pay.refund.' },
    { rule: 'role-names-no-tool', severity: 'error', line: 5, fix: 'Did you mean pay.refund?' },
    { rule: 'role-names-no-tool', line: 7, fix: 'Did you mean pay.*?' },
    { rule: 'setting-names-no-tool', line: 10 },
  ]);
});

test.each([
  ['expose: static, budget: 100', ['error role-over-budget']],
  ['budget: 100', ['warn role-over-budget']],
  ['expose: static', []],
])('a role with %s gives %j', async (settings, found) => {
  expect(brief(await lint({ pay }, { config: config(`roles: { all: { tools: ["*"], ${settings} } }`) }))).toEqual(
    found,
  );
});

test('against a snapshot it shows what changed and grew, and order is no change', async () => {
  const baseline = serversOf({ pay, gone: [] });
  const reordered = pay
    .toReversed()
    .map(({ inputSchema: { type, ...rest }, ...tool }) => ({ inputSchema: { ...rest, type }, ...tool }));
  expect(await lint({ pay: reordered, gone: [] }, { baseline })).toEqual([]);

  const grown = definition(
    'lookup',
    'Look up an order, paid or not.',
    object({ id: number, page: number }, { required: ['id', 'page'] }),
  );
  const findings = await lint({ pay: [grown, pay[1], definition('close', 'End the day of the shop.')] }, { baseline });
  expect(findings.map(({ rule, message }) => `${rule}: ${message.replace(/\d+/g, 'N')}`)).toEqual([
    'tool-changed: pay.lookup has another description; gained "page"; changed "id"; now requires "page"; changed the hint "readOnlyHint" (grew by N to N tokens).',
    'tool-added: pay.close is new, at N tokens.',
    'tool-removed: pay.purge is gone.',
    'server-grew: pay grew by N to N tokens.',
    'server-changed: The server gone is only in the snapshot: N tools, N tokens.',
  ]);
});
