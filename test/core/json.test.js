import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, ExactNumber, parseJson, stringifyJson } from '../../src/core/json.ts';
import { parseJsonFile } from '../../src/core/json-file.ts';

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

test('ordinary JSON reads and writes as it does natively', () => {
  holds(
    fc.property(fc.json({ stringUnit: 'binary' }), (json) => {
      expect(JSON.parse(stringifyJson(parseJson(json)))).toEqual(JSON.parse(JSON.stringify(JSON.parse(json))));
    }),
  );
});

test('an integer of any length keeps its digits, beside any text', () => {
  holds(
    fc.property(
      fc.bigInt(),
      fc.string({ unit: fc.constantFrom('"', '\\', '9', ' ', ':') }),
      fc.nat(5000),
      (integer, text, padding) => {
        const json = `{"a":${JSON.stringify(text + ' '.repeat(padding))},"n":[${integer}],"s":"${integer}"}`;
        expect(stringifyJson(parseJson(json))).toBe(json);
      },
    ),
  );
});

test.each([
  ['9007199254740991', false],
  ['9007199254740993', true],
  ['0.30000000000000004', false],
  ['0.12345678901234567890123', true],
  ['1e400', true],
  ['1.5000000000000000000', false],
])('%s is kept apart: %s', (json, isExact) => {
  expect(parseJson(json) instanceof ExactNumber).toBe(isExact);
});

test('canonical JSON ignores the order of keys, and keeps one named __proto__', () => {
  expect(canonicalJson(parseJson('{"b":[{"z":1,"a":2}],"__proto__":1}'))).toBe('{"__proto__":1,"b":[{"a":2,"z":1}]}');
});

test('a file may have comments and trailing commas; an error gives its line and quotes nothing', () => {
  expect(parseJsonFile('// note\n{ "a": ["{a,}",], }', 'f')).toEqual({ a: ['{a,}'] });
  expect(() => parseJsonFile('{\r\n"key": secret\r\n}', 'f.json')).toThrow(
    /^f\.json:2: not valid JSON: invalid symbol$/,
  );
  for (const tail of ['', ']'.repeat(1e5)])
    expect(() => parseJsonFile('['.repeat(1e5) + tail, 'f')).toThrow(/nests deeper/);
});
