// A program written against a release keeps working, so a name may be added here but never taken out.
import { expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { scratch } from '../support/scratch.js';
import { fixtureServer } from '../support/servers/index.js';

const issue = (name, description, readOnlyHint) => ({
  name,
  description,
  inputSchema: { type: 'object', properties: { title: { type: 'string' } }, required: ['title'] },
  annotations: { readOnlyHint },
});
const TOOLS = [issue('create_issue', 'Open a new issue.', false), issue('find_issue', 'Look an issue up.', true)];

test('the exported names', () => {
  expect(Object.keys(library).sort()).toEqual([
    'ExactNumber',
    'TareError',
    'aiSdkAdapter',
    'anthropicAdapter',
    'approvalsOf',
    'audit',
    'auditAgainst',
    'claudeAgentAdapter',
    'compareRuns',
    'configJsonSchema',
    'createCatalog',
    'defineTool',
    'definitionTokens',
    'fetchAdapter',
    'joinSkill',
    'lint',
    'loadCounter',
    'loadTokenizer',
    'openConversation',
    'openTare',
    'openaiChatAdapter',
    'openaiResponsesAdapter',
    'parseJson',
    'readRuns',
    'readSavedTools',
    'splitSkill',
    'stringifyJson',
    'tune',
    'undo',
    'usage',
    'withLeanTools',
  ]);
});

test('audit gives what the command prints, and counts as definitionTokens does', async () => {
  const world = scratch();
  const from = world.write('tracker.json', TOOLS);
  const bill = await library.audit({ dir: world.dir, env: world.env, from: [from] });
  expect(await world.json(['audit', '--from', from])).toMatchObject(JSON.parse(JSON.stringify(bill)));
  const counter = await library.loadCounter();
  const counts = TOOLS.map((tool) => library.definitionTokens(tool, counter));
  expect(bill.hosts[0].everyTurn).toBe(counts[0] + counts[1]);
});

test('a catalog searches, words and lists within a role and its scopes', async () => {
  const { catalogs } = library.readSavedTools(scratch().write('tracker.json', TOOLS));
  const all = library.createCatalog(catalogs);
  expect(all.search('open issues')[0]).toEqual({
    id: 'tracker.create_issue',
    server: 'tracker',
    wireName: 'tracker__create_issue',
    effect: 'write',
    definition: TOOLS[0],
  });
  expect(all.signature('tracker.find_issue', { code: true })).toContain('tools.tracker.find_issue(');

  const config = { roles: { triage: ['tracker.*'] }, resultBudget: 'off' };
  const reader = library.createCatalog(catalogs, { config, role: 'triage', scopes: ['read'] });
  expect((await reader.list()).tools.map(({ name }) => name)).toEqual(['tracker__find_issue']);
  expect(() => reader.signature('tracker.create_issue')).toThrow(library.TareError);
  expect(() => library.createCatalog(catalogs, { role: 'nobody' })).toThrow('nobody');
});

test('a skill that lint finds too large is split, and joins back', async () => {
  const world = scratch();
  const steps = [1, 2, 3].map((n) => `## Step ${n}: Part ${n}\n\n${`Check item ${n} with care. `.repeat(300)}\n`);
  const text = `---\nname: big\ndescription: Use for big jobs.\n---\n# Big\n\n${steps.join('\n')}`;
  world.write('big/SKILL.md', text);
  const errors = async () =>
    (await library.lint({ paths: [world.dir] })).findings.flatMap(({ rule, severity }) =>
      severity === 'error' ? rule : [],
    );

  expect((await library.splitSkill(world.path('big'))).parts).toHaveLength(3);
  expect(await errors()).toEqual(['skill-too-large']);
  await library.splitSkill(world.path('big'), { write: true });
  expect(await errors()).toEqual([]);
  expect(Buffer.from(await library.joinSkill(world.path('big'))).toString()).toBe(text);
});

test('lint checks tools and roles', async () => {
  const config = { roles: { triage: ['tracker.find_issue'] } };
  const { findings } = await library.lint({ catalogs: [{ server: 'tracker', tools: TOOLS }], config });
  expect(findings.find(({ rule }) => rule === 'tool-in-no-role').message).toContain('create_issue');
});

test('usage reads the log that the runtime wrote', async () => {
  const world = scratch();
  const config = world.write('tare.yaml', { servers: { p: fixtureServer(world).entry } });
  const tare = await library.openTare({ config, env: world.env });
  expect(Object.keys(tare).sort()).toEqual(['as', 'call', 'check', 'close', 'list', 'run']);
  expect((await tare.call('p.echo', { text: 'hi' }).finally(tare.close)).content[0].text).toBe('hi');
  const { tools } = await library.usage({ config, dir: world.dir, env: world.env });
  expect(tools).toMatchObject([{ id: 'p.echo', calls: 1, ok: 1 }]);
});

test('runs are read and compared', () => {
  const { runs } = library.readRuns(scratch().write('runs.csv', 'arm,task,wall_s\nnone,a,10\nskill,a,6\n'));
  const { baseline, tasks } = library.compareRuns(runs);
  expect([baseline, tasks[0].arms.skill.median.wall_s]).toEqual(['none', 6]);
});

test('a 64-bit integer keeps its digits', () => {
  const { id } = library.parseJson('{"id":8123456789012345679}');
  expect(id).toBeInstanceOf(library.ExactNumber);
  expect(library.stringifyJson({ id })).toBe('{"id":8123456789012345679}');
});
