import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskForApproval, maskText, secretsInWords } from '../../src/core/secrets.ts';
import { logEntry } from '../../src/runtime/log/entry.ts';

const logged = (text) =>
  logEntry({ tool: 't', caller: { id: 'c' }, args: { text } }, { id: '1', startedAt: 0 }, 'ok', []).args.text;
const LURES = [
  '-----BEGIN PRIVATE KEY-----',
  '-----END PRIVATE KEY-----',
  'password="',
  '"',
  'Bearer ',
  '?key=',
  '://a:',
  '@',
  '/*',
  '*/',
  ' ',
];

test('no lure hides a statement from the approver or the log', () => {
  const lure = fc.array(fc.constantFrom(...LURES)).map((parts) => parts.join(''));
  const property = fc.property(lure, lure, (before, after) => {
    const text = `${before}; DROP TABLE orders; ${after}`;
    for (const args of [{ text }, { password: text }, { token: { text } }])
      expect(JSON.stringify(maskForApproval(args, []))).toContain('DROP TABLE orders');
    expect(logged(text)).toContain('DROP TABLE orders');
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});

test('an approval hides what can carry no command', () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${'Ab3/'.repeat(16)}\nQk9=\n-----END PRIVATE KEY-----`;
  const kept = { path: 'rm -r sk-production-database-backups', url: 'https://a.example/?key=$(reboot)' };
  expect(maskForApproval({ password: 'hunter2!', key, note: 'is a known one', ...kept }, ['a known one'])).toEqual({
    password: '***',
    key: '-----BEGIN PRIVATE KEY-----\n***-----END PRIVATE KEY-----',
    note: 'is ***',
    ...kept,
  });
});

test.for([
  [['run --api-key hunter22 --verbose']],
  [['--token', 'hunter22']],
  [['{"apiKey":"hunter22"}']],
  [['"{\\"apiKey\\":\\"hunter22\\"}"']],
  [['Server=x;Password=hunter22;User=y']],
  [['PGPASSWORD=hunter22 psql']],
  [['postgres://ann:hunter22@db/shop']],
  [['--header', 'Authorization: Bearer hunter22']],
])('the secret in %j is found', ([words]) => {
  expect(secretsInWords(words)).toContain('hunter22');
});

test('a known secret is hidden however it is escaped', () => {
  const secret = 'a"b\\c/é pass';
  const echoes = [secret, JSON.stringify(secret), JSON.stringify(JSON.stringify(secret)), encodeURIComponent(secret)];
  for (const echo of echoes) expect(maskText(echo, [secret])).not.toContain('pass');
});
