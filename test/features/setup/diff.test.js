import { expect, test } from 'vitest';
import { diffLines } from '../../../src/cli/init/changes.ts';
import { diffOf } from '../../../src/features/setup/diff.ts';

const created = (...lines) =>
  diffOf({ path: '/a.js', format: 'text', before: undefined, after: Buffer.from(`${lines.join('\n')}\n`) });

test('a diff of code or prose hides secrets, and not the names around them', () => {
  const code = 'send({ session_id: await $.session.id(), key: event.key, toolUseIdOfFirstCall })';
  expect(created(code, 'Run DB_PASSWORD=Plum7Jar98 make a1B2c3D4e5F6g7H8i9.').diff.slice(1)).toEqual([
    `+${code}`,
    '+Run DB_PASSWORD=*** make ***.',
  ]);
});

test("a program of tare's own is cut to its head, unless detail is asked for", () => {
  const body = ['const COMMAND = ["tare"];', 'one();', 'two();', 'three();'];
  const own = created('// Written by tare, and removed by `tare undo`.', ...body);
  expect(diffLines([own]).slice(-2)).toEqual(['+const COMMAND = ["tare"];', ' … 3 more lines']);
  for (const lines of [diffLines([own], true), diffLines([created('// Mine', ...body)])])
    expect(lines.at(-1)).toBe('+three();');
});

test("the renewal of such a program is cut too, but not the loss of a user's own file", () => {
  const head = '// Written by tare, and removed by `tare undo`.\nconst COMMAND = ["tare"];\n\n';
  const after = Buffer.from(`${head}${'now();\n'.repeat(50)}`);
  const shown = (before) => diffLines([diffOf({ path: '/a.js', format: 'text', before: Buffer.from(before), after })]);
  expect(shown(`${head}${'then();\n'.repeat(50)}`).at(-1)).toMatch(/ 101 more lines/);
  expect(shown('mine();\n')).toContain('-mine();');
});
