import * as fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration, parseTokenAmount } from '../../src/core/amounts.ts';
import { decodeText, encodeText } from '../../src/core/encoding.ts';
import { readTextFile, writeFileAtomic } from '../../src/core/files.ts';
import { matchesGlob, matchesList } from '../../src/core/globs.ts';
import { isSecretName } from '../../src/core/secrets.ts';
import { scratch } from '../support/scratch.js';

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

test('a text comes back from each encoding, and from UTF-8 with or without a BOM', () => {
  const encodings = fc.constantFrom('utf-8', 'utf-16le', 'utf-16be');
  holds(
    fc.property(fc.string({ unit: 'grapheme' }), encodings, fc.boolean(), (rest, encoding, bom) => {
      const file = { text: `# ${rest}`, encoding, bom: bom || encoding !== 'utf-8' };
      expect(decodeText(encodeText(file))).toEqual(file);
    }),
  );
});

test('a file that cannot be read is named with the cause', () => {
  const world = scratch();
  expect(() => readTextFile(world.dir)).toThrow(/is a folder/);
  expect(() => readTextFile(world.write('big', 'xx'), 1)).toThrow(/big: has 2 bytes; the limit is 1/);
  for (const encoding of ['utf-16le', 'utf-16be']) {
    const unmarked = world.write('wide.json', encodeText({ text: '{"a": "é"}', encoding, bom: false }));
    expect(() => readTextFile(unmarked)).toThrow(/wide.json: .*UTF-16 with no byte order mark/);
  }
});

test('an atomic write keeps a link and a mode', () => {
  const world = scratch();
  fs.chmodSync(world.write('real', 'old'), 0o640);
  fs.symlinkSync('real', world.path('link'));
  writeFileAtomic(world.path('link'), 'new');
  expect([world.read('real'), fs.statSync(world.path('real')).mode & 0o777, fs.readdirSync(world.dir)]).toEqual([
    'new',
    0o640,
    ['link', 'real'],
  ]);
});

test('a glob matches as its regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom('a', 'b', '.', ...units), maxLength: 6 });
  holds(
    fc.property(text('*', '*'), text(), (glob, id) => {
      expect(matchesGlob(glob, id)).toBe(new RegExp(`^${glob.replaceAll('.', '\\.').replaceAll('*', '.*')}$`).test(id));
    }),
  );
  expect(['a.x', 'a.y', 'b.x'].filter((id) => matchesList(['!a.y', 'a.*'], id))).toEqual(['a.x']);
});

test('amounts are read as people write them', () => {
  expect(['4000', '4k', '1.5K', '32 k', '10,000', '1m', '4kb', '-1', '1,5k', ''].map(parseTokenAmount)).toEqual([
    4000,
    4000,
    1500,
    32_000,
    10_000,
    1e6,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
  expect(['500ms', '30s', '5m', '24h', '7d', '30'].map(parseDuration)).toEqual([
    500,
    30_000,
    300_000,
    86_400_000,
    604_800_000,
    undefined,
  ]);
});

test('a name tells a secret from a count or a cursor', () => {
  const secret = [
    'password',
    'apiKey',
    'X-Api-Key',
    'GITHUB_TOKEN',
    'accessToken',
    'Authorization',
    'client_secret',
    'STRIPE_KEY',
  ];
  const plain = ['max_tokens', 'nextPageToken', 'key', 'author', 'passenger', 'path', 'issueKey'];
  expect([...secret, ...plain].filter(isSecretName)).toEqual(secret);
});
