import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { applyEdits } from '../../src/config/edit/edit.ts';

const edited = (format, text, ...edits) => applyEdits({ path: 'file', format, text }, edits);
const set = (keys, value) => ({ op: 'set', keys, value });
const remove = (...keys) => ({ op: 'remove', keys });

const name = fc.constantFrom('a', 'b', 'c', 'd-1', 'with space', 'dot.ted', '倉庫', 'constructor');
const scalar = fc.oneof(fc.nat(99), fc.boolean(), fc.constantFrom('x', '{a,}', '// no', '# no', 'q"\\', 'a\nb', 'é😀'));
const leaf = fc.oneof(scalar, fc.array(scalar, { minLength: 1, maxLength: 3 }));
const tableOf = (value) => fc.dictionary(name, value, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
const tree = tableOf(fc.oneof(leaf, tableOf(fc.oneof(leaf, tableOf(leaf)))));
const isTable = (value) => typeof value === 'object' && !Array.isArray(value);

/** Each printer takes its choices of layout from `pick(n)`, and numbers its comments with `note()`. */
const PRINTERS = {
  json(root, pick, note) {
    const step = ['  ', '\t', '    '][pick(3)];
    function print(value, indent) {
      if (typeof value !== 'object' || pick(5) === 0) return JSON.stringify(value);
      const members = Object.entries(value).map(([key, item], i, all) => {
        const label = isTable(value) ? `${JSON.stringify(key)}: ` : '';
        const comma = i < all.length - 1 || pick(3) === 0 ? ',' : '';
        const above = pick(3) === 0 ? `${indent}${step}// ${note()}\n` : '';
        const end = [comma, `${comma} // ${note()}`, ` /* ${note()} */${comma}`][pick(3)];
        return `${above}${indent}${step}${label}${print(item, indent + step)}${end}\n`;
      });
      return `${isTable(value) ? '{' : '['}\n${members.join('')}${indent}${isTable(value) ? '}' : ']'}`;
    }
    return print(root, '');
  },

  toml(root, pick, note) {
    const path = (keys) => keys.map((key) => (/^\w+$/.test(key) ? key : `"${key}"`)).join('.');
    function inline(value) {
      if (isTable(value))
        return `{ ${Object.entries(value).map(([key, item]) => `${path([key])} = ${inline(item)}`)} }`;
      if (!Array.isArray(value) || pick(2)) return JSON.stringify(value);
      return `[\n${value.map((item) => `  ${inline(item)}, # ${note()}\n`).join('')}]`;
    }
    const pairs = (keys, value) =>
      isTable(value) && pick(2)
        ? Object.entries(value).flatMap(([key, item]) => pairs([...keys, key], item))
        : [`${path(keys)} = ${inline(value)}${pick(2) ? ` # ${note()}` : ''}`];
    function section(keys, table) {
      const own = Object.entries(table).filter(([, value]) => !isTable(value) || pick(3) === 0);
      const below = Object.entries(table).filter(([key]) => !own.some(([other]) => other === key));
      const header = keys.length > 0 && (own.length > 0 || pick(2)) ? ['', `# ${note()}`, `[${path(keys)}]`] : [];
      const lines = own.flatMap(([key, value]) => pairs([key], value));
      return [...header, ...lines, ...below.flatMap(([key, value]) => section([...keys, key], value))];
    }
    return section([], root).join('\n');
  },

  yaml(root, pick, note) {
    const step = ['  ', '    '][pick(2)];
    const block = (value, indent) =>
      Object.entries(value).flatMap(([key, item]) => {
        const label = `${indent}${isTable(value) ? `${key}:` : '-'}`;
        const [above, end] = [pick(3) ? [] : [`${indent}# ${note()}`], pick(2) ? ` # ${note()}` : ''];
        if (typeof item !== 'object' || pick(3) === 0) return [...above, `${label} ${JSON.stringify(item)}${end}`];
        return [...above, label + end, ...block(item, indent + step)];
      });
    return block(root, '').join('\n');
  },
};

const ORACLES = { json: (text) => parseJsonc(text), toml: parseToml, yaml: (text) => parseYaml(text) ?? {} };

function printed(format, root, choices, lineEnd, lastLineEnd) {
  let [picks, notes] = [0, 0];
  const pick = (n) => choices[picks++ % choices.length] % n;
  const text = PRINTERS[format](root, pick, () => `note, ${notes++}.`);
  return (text + (lastLineEnd ? '\n' : '')).replaceAll('\n', lineEnd);
}

/** Each value that is no table, by its keys. */
const leaves = (value, keys = []) =>
  value !== null && isTable(value)
    ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...keys, key]))
    : [[keys, value]].filter(() => value !== null);

const notesIn = (text) => text.match(/note, \d+\./g) ?? [];

describe.for(Object.keys(PRINTERS))('a %s file in any layout', (format) => {
  const files = fc
    .tuple(tree, fc.array(fc.nat(59), { minLength: 20 }), fc.constantFrom('\n', '\r\n'), fc.boolean(), fc.nat())
    .map(([root, choices, lineEnd, lastLineEnd, n]) => {
      const [keys, value] = leaves(root)[n % leaves(root).length];
      return { root, keys, value, lineEnd, n, text: printed(format, root, choices, lineEnd, lastLineEnd) };
    })
    .filter(({ text }) => text.includes('\n'));
  const holds = (...args) => fc.assert(fc.property(files, ...args), { seed: 8, numRuns: 150 });
  const read = (text) => leaves(ORACLES[format](text));

  function expectRestKept({ text, lineEnd }, after, keys) {
    const others = (all) => all.filter(([own]) => !keys.every((key, i) => own[i] === key));
    expect(others(read(after))).toEqual(others(read(text)));
    expect(notesIn(after)).toEqual(notesIn(text));
    expect(after.replaceAll(lineEnd, '')).not.toMatch(/[\r\n]/);
  }

  test('takes a new key, once, and gives the same bytes back when it goes', () => {
    holds(fc.oneof(leaf, tableOf(leaf)), (file, value) => {
      const keys = [...file.keys.slice(0, -1), 'new one'];
      const after = edited(format, file.text, set(keys, value));
      expectRestKept(file, after, keys);
      expect(read(after)).toEqual(expect.arrayContaining(leaves(value, keys)));
      expect(edited(format, after, set(keys, value))).toBe(after);
      expect(edited(format, after, remove(...keys))).toBe(file.text);
    });
  });

  test('loses one key and no comment', () => {
    holds((file) => {
      const keys = file.keys.slice(0, 1 + (file.n % file.keys.length));
      const after = edited(format, file.text, remove(...keys));
      expectRestKept(file, after, keys);
      expect(read(after).map(([own]) => own)).not.toContainEqual(file.keys);
    });
  });

  test('changes one value, or one item of a list', () => {
    holds((file) => {
      const isList = Array.isArray(file.value);
      const after = edited(format, file.text, { op: isList ? 'append' : 'set', keys: file.keys, value: 'new, one' });
      expectRestKept(file, after, file.keys);
      expect(read(after)).toContainEqual([file.keys, isList ? [...file.value, 'new, one'] : 'new, one']);
      if (isList) expect(edited(format, after, { op: 'drop', keys: file.keys, value: 'new, one' })).toBe(file.text);
    });
  });
});

test('new JSON follows the indentation of the file', () => {
  expect(edited('json', '{\n\t"a": {}\n}\n', set(['a', 'b'], { c: [1] }))).toBe(
    '{\n\t"a": {\n\t\t"b": {\n\t\t\t"c": [\n\t\t\t\t1\n\t\t\t]\n\t\t}\n\t}\n}\n',
  );
});

test('an empty file, or one of comments alone, takes its first key', () => {
  expect(edited('json', '// mine', set(['a'], 1))).toBe('// mine\n{\n  "a": 1\n}\n');
  expect(edited('toml', '', set(['a', 'b'], { c: 1 }))).toBe('[a.b]\nc = 1\n');
  expect(edited('yaml', 'a: # none yet\nz: 1\n', set(['a', 'b'], [1]))).toBe('a: # none yet\n  b: [1]\nz: 1\n');
});

test('a TOML file may end in a zero with no line break', () => {
  expect(edited('toml', 'a = 0', set(['b'], 0))).toBe('a = 0\nb = 0');
});

test('numbers that a double cannot hold, and dates, stay as they were typed', () => {
  expect(edited('json', '{"id": 8123456789012345679}', set(['a'], 1))).toBe('{"id": 8123456789012345679, "a": 1}');
  const text = 'id = 8123456789012345679\nsince = 1979-05-27\n';
  expect(edited('toml', text, set(['a'], 1))).toBe(`${text}a = 1\n`);
});

test.for([
  ['a key written twice', 'json', '{"a": 1, "a": 2}', remove('a')],
  ['a value of another kind', 'json', '{"a": "text"}', set(['a', 'b'], 1)],
  ['a table shared through an anchor', 'yaml', 'a: &x\n  b: 1\nc: *x\n', set(['a', 'd'], 2)],
])('refuses an edit that would harm %s', ([, format, text, edit]) => {
  expect(() => edited(format, text, edit)).toThrow(/cannot change without touching something else/);
});

describe.for(['json', 'toml', 'yaml'])('many edits at once, in %s', (format) => {
  test('they give the text that one edit after another gives', () => {
    const member = fc.nat(40).map((n) => `m${n}`);
    const edit = fc.oneof(
      fc.record({ op: fc.constant('append'), keys: fc.constantFrom(['list'], ['inner', 'list']), value: member }),
      fc.record({ op: fc.constant('set'), keys: member.map((key) => ['table', key]), value: scalar }),
      fc.record({ op: fc.constant('set'), keys: member.map((key) => ['tools', key, 'manual']), value: scalar }),
    );
    const picks = fc.array(fc.nat(), { minLength: 1 });
    const property = fc.property(
      tree,
      picks,
      fc.array(edit, { minLength: 13, maxLength: 60 }),
      fc.boolean(),
      (root, numbers, edits, isSorted) => {
        let at = 0;
        const text = PRINTERS[format](
          root,
          (n) => numbers[at++ % numbers.length] % n,
          () => `note ${at}`,
        );
        const ordered = isSorted ? edits.toSorted((a, b) => a.keys[0].localeCompare(b.keys[0])) : edits;
        expect(edited(format, text, ...ordered)).toBe(ordered.reduce((now, each) => edited(format, now, each), text));
      },
    );
    fc.assert(property, { seed: 23, numRuns: 12 });
  });
});
