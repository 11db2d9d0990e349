import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createFinder } from '../../src/catalog/search/finder.ts';
import { catalogOf, definition, object, READ_ONLY, string } from './fixtures.js';

const about = (description) => ({ ...string, description });
const TABLE = {
  git: {
    instructions: 'Always name the owner.',
    tools: [
      definition(
        'create_issue',
        'Create an issue. It is public.',
        object({ title: about('One line.') }, { required: ['title'] }),
      ),
      definition(
        'create_issue_note',
        'Create a note on an issue. Markdown works.',
        object({ body: about('The words.') }),
      ),
      definition('listBranches', 'List the branches of a repository.', object(), READ_ONLY),
      definition('getHTTPStatus'),
      definition('delete_repository', 'Delete a repository.'),
      definition('review', 'Acts on a change.', object({ verdict: { enum: ['approve', 'dismiss'] } })),
    ],
  },
  home: [
    definition('turn_on', 'Switch a lamp.'),
    definition('turn_off', 'Switch a lamp.'),
    definition('takescreenshot'),
    definition('menu', 'Café dishes.'),
  ],
  keiri: [
    definition('seikyu', '取引先の請求書を作成します。'),
    definition('mitsumori', '見積書をダウンロードします。'),
  ],
  ditu: [definition('tianqi', '根据城市名称查询天气'), definition('luxian', '规划两地之间的步行路线')],
};

function finderOf(table, settings) {
  const { tools, servers } = catalogOf(table, settings);
  return createFinder(tools, servers);
}

const finder = finderOf(TABLE);
const ids = (tools) => tools.map(({ id }) => id);

test.each([
  ['the parts of an identifier', 'http status', 'git.getHTTPStatus'],
  ['a singular for a plural', 'branch', 'git.listBranches'],
  ['the whole of a shorter name', 'creating issues', 'git.create_issue'],
  ['a typo', 'brnaches', 'git.listBranches'],
  ['other words for the same', 'remove repo', 'git.delete_repository'],
  ['a word within a name', 'screenshot', 'home.takescreenshot'],
  ['a value of an enum', 'dismiss', 'git.review'],
  ['a small word of a name', 'turn the lamp on', 'home.turn_on'],
  ['its opposite', 'turn the lamp off', 'home.turn_off'],
  ['a word without its accent', 'cafe', 'home.menu'],
  ['Japanese', '請求書', 'keiri.seikyu'],
  ['half-width katakana', 'ﾀﾞｳﾝﾛｰﾄﾞ', 'keiri.mitsumori'],
  ['Chinese', '明天北京天气怎么样', 'ditu.tianqi'],
  ['English for Chinese', 'walking route', 'ditu.luxian'],
  ['Chinese for English', '删除仓库', 'git.delete_repository'],
  ['traditional characters', '刪除 repository', 'git.delete_repository'],
  ['a Japanese loanword and verb', 'イシューを作る', 'git.create_issue'],
  ["a shell's word", 'ls', 'git.listBranches'],
])('%s: %j finds %s', (_, query, id) => {
  expect(finder.rank(query)[0]?.id).toBe(id);
});

test('two exact names come first and whole among 40 lookalikes', () => {
  const lookalikes = Array.from({ length: 40 }, (_, i) =>
    definition(`get_user_list_user_${i}`, 'get_user list_user get user list user'),
  );
  const exact = ['get_user', 'list_user'].map((name) => definition(name, `Unrelated. ${name} ends here.`));
  const crowded = finderOf({ s: [...lookalikes, ...exact] });
  for (const query of ['get_user list_user', 's.get_user, s__list_user', 'use `get_user` or mcp__tare__s__list_user']) {
    expect(ids(crowded.rank(query, { limit: 2 })).sort()).toEqual(['s.get_user', 's.list_user']);
  }
  const { text, found } = crowded.answer({ query: 'get_user list_user' });
  expect(crowded.answer({ query: 'select:get_user,list_user' }).text).toBe(text);
  expect(found).toEqual(['s.get_user', 's.list_user']);
  expect(text).toMatch(/get_user ends here.*list_user ends here/s);
});

test('an exact name gives a definition whole however large, and keywords give it shortened', () => {
  const properties = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`p${i}`, about(`Number ${i}.`)]));
  const large = finderOf({ s: [definition('huge', 'Exports a ledger.', object(properties))] });
  for (const query of ['s.huge', 'huge'])
    expect(large.answer({ query }).text).toContain('p299?: string, // Number 299.');
  const { text } = large.answer({ query: 'export ledger' });
  expect(text.length).toBeLessThan(2200);
  expect(text).toContain('Shortened');
});

test("the best hit comes with its parameters' descriptions and its server's instructions, the others in brief", () => {
  const { text, found } = finder.answer({ query: 'open an issue', limit: 2 });
  expect(found).toEqual(['git.create_issue', 'git.create_issue_note']);
  expect(text).toMatch(
    /It is public.*title: string, \/\/ One line\..*git\.create_issue_note\(\{body\?: string\}\).*Always name the owner/s,
  );
  expect(text).not.toMatch(/Markdown|The words/);
});

test('a server alone lists its names, and narrows a query', () => {
  for (const request of [{ server: 'git' }, { server: 'Git', query: ' ' }, { query: 'git' }]) {
    expect(finder.answer(request).text).toMatch(/^git has 6 tools: create_issue, .*review\n.*Always name the owner/s);
  }
  expect(ids(finder.rank('create', { server: 'keiri' }))).toEqual(['keiri.seikyu']);
  expect(finder.answer({ server: 'gti' }).text).toContain('There is no server "gti". Did you mean git?');
});

test('no match gives the overview, with the servers that are down', () => {
  const { text, found } = finder.answer(
    { query: 'xyzzy on the qqq' },
    { failures: new Map([['crm', 'it timed out']]) },
  );
  expect(found).toEqual([]);
  expect(text).toMatch(/^No tool matches.*ditu \(2 tools\): luxian, tianqi.*crm is not available: it timed out/s);
});

test("a tool added later is found, and one that is not the caller's never is", () => {
  expect(finder.rank('barometer')).toEqual([]);
  expect(ids(finderOf({ ...TABLE, later: [definition('read_barometer')] }).rank('barometer'))).toEqual([
    'later.read_barometer',
  ]);
  const { tools, servers } = catalogOf(TABLE);
  const narrow = createFinder(
    tools.filter(({ server }) => server !== 'git'),
    servers,
  );
  for (const request of [{ query: 'git.create_issue' }, { server: 'git' }, {}])
    expect(narrow.answer(request).text).not.toMatch(/issue|owner/);
});

test("a tool is found by the config's wording and by the server's", () => {
  const reworded = finderOf(TABLE, { tools: { 'home.menu': { description: 'Canteen offers.' } } });
  expect(['canteen', 'dishes'].map((query) => reworded.rank(query)[0].id)).toEqual(['home.menu', 'home.menu']);
});

test('tools that share an id are shown by their wire names', () => {
  const { text } = finderOf({ a: [definition('b.c')], 'a.b': [definition('c')] }).answer({ query: 'a.b.c' });
  expect(text).toMatch(/^a__b_c_\w{6}\(\{\}\)\n\na_b__c_\w{6}\(\{\}\)$/);
});

test('any query gets a well-formed answer', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary' }),
      fc.option(fc.string({ unit: 'binary' }), { nil: undefined }),
      (query, server) => {
        const { text } = finder.answer({ query, server });
        expect(text !== '' && text.isWellFormed()).toBe(true);
      },
    ),
    { seed: 9, numRuns: 200 },
  );
  expect(finder.rank(`branch ${'x'.repeat(1e7)}`)[0].id).toBe('git.listBranches');
});
