import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/config/load.ts';
import { toolFields } from '../../src/config/lookup.ts';
import { resolveLaunch } from '../../src/config/variables.ts';
import { encodeText } from '../../src/core/encoding.ts';
import { TareError } from '../../src/core/errors.ts';
import { scratch } from '../support/scratch.js';

const parse = (text) => parseConfig(text, 'tare.yaml');

test.each([
  ['servers: {}\nbudgte: 4k', /^tare\.yaml:2: unknown key budgte\. Did you mean budget\?$/],
  [
    'roles:\n  a:\n    tools: []\n    ondemand: []',
    /^tare\.yaml:4: unknown key roles\.a\.ondemand\. Did you mean onDemand\?$/,
  ],
  ['roles:\n  a: p.echo', /^tare\.yaml:2: roles\.a: expected a list, or keys and values$/],
  ['roles:\n  a:\n    - p.*\n    - !p.refund', /^tare\.yaml:4: .*put this value in quotes/],
  ['\nexpose: serch', /^tare\.yaml:2: expose: expected one of auto, static/],
  ['budget: lots', /^tare\.yaml:1: budget: expected a number of tokens/],
  ['resultBudget: 5', /^tare\.yaml:1: resultBudget: .*200/],
  ['servers:\n  p:\n    command: x\n    timeout: 30', /^tare\.yaml:4: servers\.p\.timeout: expected a duration/],
  ['servers:\n  p:\n    args: [a]', /^tare\.yaml:2: servers\.p: needs either `command` or `url`/],
  ['servers:\n  p:\n  q: { command: x }', /^tare\.yaml:2: servers\.p: /],
  ['tools:\n  p.t:\n    before: node x.js', /^tare\.yaml:3: .*expected a list: the program/],
  ['tools:\n  p.t:\n    ask:\n', /^tare\.yaml:3: tools\.p\.t\.ask: /],
  ['expose: a\n\nbudget: b', /^tare\.yaml:1: expose.*\ntare\.yaml:3: budget/],
  ['roles:\n  a:\n    - *.read', /^tare\.yaml:3: YAML reads a leading `\*`.*in quotes$/],
  ['tools:\n  p.t:\n    <<: *none', /^tare\.yaml:3: YAML reads a leading `\*`/],
  ['tools:\n  p.t:\n    <<: 3', /^tare\.yaml:3: `<<` takes keys and values/],
  ['servers:\n  p:\n    args: [a, ${X}]', /^tare\.yaml:3: .*between flow sequence items.*in quotes/],
  ...['!!omap [require: "false"]', '!!set { ask }', '!!timestamp 2026-03-01', '!!binary aGk='].flatMap((value) => [
    [`tools:\n  p.t: ${value}`, /^tare\.yaml:2: YAML reads a leading `!`/],
    [`%YAML 1.1\n---\ntools:\n  p.t: ${value}`, /^tare\.yaml:4: YAML reads a leading `!`/],
  ]),
  [
    [...'abcdefghi']
      .map((name, i, all) => `${name}: &${name} [${Array(9).fill(i ? `*${all[i - 1]}` : 'x')}]`)
      .join('\n'),
    /uses one anchor more often than the limit/,
  ],
  ['code: true\ncode: false', /^tare\.yaml:2: not valid YAML: Map keys must be unique$/],
  ['tools:\n  p.t:\n    require: ! has(args.x)', /^tare\.yaml:3: .*put this value in quotes/],
  ['# Mind!\nlog: a ! b\ntools:\n  p.t:\n    ask: !has(args.x) || args.x', /^tare\.yaml:5: YAML reads a leading `!`/],
  ['tools:\n  p.t:\n    require: "a" in args.tags', /^tare\.yaml:3: .*in quotes/],
  ['tools:\n  *.delete: { ask: true }', /^tare\.yaml:2: .*in quotes/],
  ['servers:\n  p: { command: x, env: { A: ${B} } }', /^tare\.yaml:2: .*in quotes/],
  ['servers:\n  p: { command: "C:\\Users\\me" }', /^tare\.yaml:2: .*single quotes$/],
  ['mcpServers: {}', /Did you mean servers\?$/],
  ['servers:\n  p: { command: x, type: stdio }', /Did you mean transport\?$/],
  ['tools:\n  run_code:\n    timeout: 1m\n    ask: true', /^tare\.yaml:4: tools\.run_code\.ask: does not apply/],
  ['tools:\n  "!p.t": { ask: true }', /^tare\.yaml:2: .*excludes only in a list/],
  ['tools:\n  p.t: { once: args.id }', /^tare\.yaml:2: .*expected \{ per: /],
  ['tools:\n  p.t: { once: { pre: args.id } }', /Did you mean per\?$/],
  ['log: off', /^tare\.yaml:1: log: names a file/],
  ['- a', /^tare\.yaml:1: the config: expected keys and values$/],
  [`servers: ${'['.repeat(50_000)}`, /^tare\.yaml:1: /],
])('%#: a mistake is named with its line', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('an error never quotes a value', () => {
  for (const value of [
    '"open-sesame',
    '*open-sesame',
    '[open-sesame',
    '@open-sesame',
    'a: open-sesame',
    '!open-sesame',
    '|open-sesame',
  ]) {
    expect(() => parse(`servers:\n  p:\n    command: x\n    env:\n      KEY: ${value}\n`)).toThrow(
      /^tare\.yaml:\d(?!.*sesame)/s,
    );
  }
});

test('any text is a config or a clear error', () => {
  const pieces = fc.constantFrom(
    'servers',
    'roles',
    'tools',
    'a',
    ':',
    ': ',
    '\n',
    '  ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '*a',
    '&a ',
    '"',
    '<<',
    '1',
    '~',
    '__proto__',
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 25 }), (text) => {
      try {
        expect(parse(text).expose).toBe('auto');
      } catch (error) {
        expect(error).toBeInstanceOf(TareError);
      }
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test('another spelling reads like the clean file', () => {
  const world = scratch();
  const clean = 'servers:\n  倉庫: { command: x, args: [a] }\nresultBudget: off\n';
  const spellings = [
    encodeText({ text: clean.replaceAll('\n', '\r\n'), encoding: 'utf-8', bom: true }),
    encodeText({ text: clean, encoding: 'utf-16le', bom: true }),
    `---\n# mine\n${clean.replace('[a]', '[a,]')}roles:\n  # none yet\n`,
    clean.replace('\n  ', '\n\u00a0\u00a0').replace(': off', ':\u00a0off'),
    clean.replaceAll('\n', '\r'),
    '{ "servers": { "倉庫": { "command": "x", "args": ["a"] } }, "resultBudget": "off", }',
  ];
  const settings = (content) => ({ ...loadConfig(world.write('tare.yaml', content)), hash: '', placeOf: '' });
  for (const spelling of spellings) expect(settings(spelling)).toEqual(settings(clean));
});

test('what goes to a server stays as it was typed, and variables are filled in at launch', () => {
  const config = parse(
    'servers:\n  p:\n    command: x\n    args: [1.10, 8123456789012345679, "$${A}", "${A}", "${B:-b}"]\n    env: { ZIP: 01234, KEY: "${C}" }',
  );
  expect(resolveLaunch(config, 'p', { A: 'a', C: '' })).toMatchObject({
    args: ['1.10', '8123456789012345679', '${A}', 'a', 'b'],
    env: { ZIP: '01234' },
  });
  expect(() => resolveLaunch(config, 'p', { A: 'a' })).toThrow('tare.yaml:5: the variable C is not set');
});

test('a `!` within a text is no tag, and `require: false` is a rule', () => {
  const { tools } = parse(
    'tools:\n  p.t:\n    description: |\n      ! Careful\n    require:\n      - >-\n        !has(args.x)\n      - args.a &&\n        !args.b\n      - false',
  );
  expect(tools.get('p.t')).toEqual({
    description: '! Careful\n',
    require: ['!has(args.x)', 'args.a && !args.b', 'false'],
  });
});

test('a timeout that is meant as for ever does not overflow a timer', () => {
  expect(parse('tools:\n  p.t: { timeout: 365d }').tools.get('p.t').timeout).toBe(24 * 86_400_000);
});

test('the more exact key wins, wherever it stands', () => {
  const config = parse(
    'tools:\n  p.get: { scope: one }\n  "p.g*": { scope: two, effect: read }\n  "*": { effect: write, detail: brief }',
  );
  expect(toolFields(config, 'p.get')).toEqual({ scope: 'one', effect: 'read', detail: 'brief' });
});

test('digits stay as typed through aliases and merges, and an anchor serves many tools', () => {
  const { budget, servers } = parse(`
budget: &n 04000
servers:
  p: { command: x, args: [*n], env: { <<: [{ A: 007 }, &more { B: 1.10 }], C: *n } }
  q: { command: x, env: *more }
tools:
  p.t: &rule { ask: true }
${Array.from({ length: 500 }, (_, i) => `  p.t${i}: *rule`).join('\n')}`);
  expect(budget).toBe(4000);
  expect([...servers.values()]).toMatchObject([
    { args: ['04000'], env: { A: '007', B: '1.10', C: '04000' } },
    { env: { B: '1.10' } },
  ]);
});
