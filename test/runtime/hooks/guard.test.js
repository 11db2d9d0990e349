import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { toolIdOf } from '../../../src/runtime/hooks/digest.ts';
import { guardRefusal, readsOrMends } from '../../../src/runtime/hooks/guard.ts';
import { shellCommands } from '../../../src/runtime/hooks/shell.ts';
import { scratch } from '../../support/scratch.js';

const world = scratch(afterAll);
const config = world.write('tare.yaml', '');
symlinkSync(config, world.path('link.yaml'));
const guarded = { config, searched: true, state: [world.path('~/state')] };

const callOf = (fields) => ({
  name: 'Tool',
  args: {},
  reads: false,
  files: [],
  commands: [],
  cwd: world.dir,
  ...fields,
});
const shell = (line) => callOf({ commands: shellCommands(line, world.dir, (word) => word.replace('~', world.home)) });

test.for([
  'tare approve 1a2b',
  'npx -y tare@latest approve 1a2b',
  'node "/opt/my tools/tare.js" approve 1a2b',
  'cd sub && FOO=1 tare approve',
  `script -qc 'tare approve 1a2b' /dev/null`,
  'echo "$(tare approve 1a2b)"',
  'tare flow --json abort r1',
  'tare undo --yes',
  'echo tare approve 1a2b | sh',
  'echo x > tare.yaml',
  'echo x>>./link.yaml',
  'cat <<EOF > tare.yaml\nflows: {}\nEOF',
  'sed -i s/a/b/ tare.yaml',
  'cp other.yaml tare.yaml',
  'cp /tmp/tare.yaml .',
  'cd sub; rm ../tare.yaml',
  'touch sub/tare.yaml',
  'git checkout HEAD~1 -- tare.yaml',
  `python3 -c "open('tare.yaml', 'w')"`,
  'sqlite3 ~/state/configs/x/state.db',
  'tare audit --json > tare.yaml',
])('an agent may not run %j', (line) => {
  expect(guardRefusal(shell(line), guarded)).toMatch(/Ask the user|Tell the user/);
});

test.for([
  'cat tare.yaml 2>/dev/null | head',
  'sed -n 1,20p tare.yaml',
  'git diff tare.yaml',
  'cp tare.yaml /tmp/proposed.yaml',
  'git commit -m "Say how tare approve reads tare.yaml"',
  'grep -rn "tare approve" docs',
  'npm test && git commit -m "Explain tare approve"',
  'cat <<EOF > notes.md\nRun tare approve, then\nrm tare.yaml\nEOF',
  'tare lint --config tare.yaml',
  `git commit -m "$(cat <<'EOF'\nSay "tare approve"; rm tare.yaml\nEOF\n)"`,
  'tare flow list',
  'tare approve --help',
  'tare init --dry-run',
  'ls ~/state',
  'rm tare.yaml.bak',
])('an agent may run %j', (line) => {
  expect(guardRefusal(shell(line), guarded)).toBeUndefined();
});

test('file tools are held to the same, on a server and behind the gateway too', () => {
  const refused = (fields) => guardRefusal(callOf(fields), guarded) !== undefined;
  const through = (name) => ({ name: 'mcp__tare__call_tool', args: { name, arguments: { path: config } } });
  expect(refused({ files: ['link.yaml'] })).toBe(true);
  expect(refused({ files: ['link.yaml'], reads: true })).toBe(false);
  expect(refused({ name: 'mcp__fs__write_file', args: { path: config } })).toBe(true);
  expect(refused({ name: 'mcp__fs__read_text_file', args: { path: config } })).toBe(false);
  expect([through('fs.move_file'), through('fs.read_file')].map(refused)).toEqual([true, false]);
});

test('a config that cannot be read lets through only what reads or mends it', () => {
  const passing = ['cat tare.yaml', 'nl tare.yaml | head', 'sed -i 3d tare.yaml', 'git restore tare.yaml', 'tare lint'];
  const refused = ['ls', 'git push; cat tare.yaml', 'git push origin tare.yaml', 'cat tare.yaml > other'];
  expect([...passing, ...refused].filter((line) => readsOrMends(shell(line), config))).toEqual(passing);
});

test('quoted words come back as they were, and no command line makes the guard throw', () => {
  const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
  const words = fc.array(fc.string({ minLength: 1 }), { maxLength: 5 });
  fc.assert(
    fc.property(
      words,
      (args) => void expect(shellCommands(`x ${args.map(quote).join(' ')}`, '/')[0].args).toEqual(args),
    ),
    { seed: 6 },
  );
  fc.assert(
    fc.property(fc.string({ unit: 'binary-ascii' }), (line) => void guardRefusal(shell(line), guarded)),
    { seed: 6 },
  );
  for (const piece of ['a/', '"', '\\ ', '<<A\n', 'tare init ', 'tare flow '])
    guardRefusal(shell(`run ${piece.repeat(50_000)}`), guarded);
});

test.for([
  ['Bash', 'host.Bash'],
  ['mcp__pay__refund', 'pay.refund'],
  ['mcp__pay__a__b', 'pay.a__b'],
  ['mcp__my_srv__look_up_x', 'my-srv.look-up.x'],
  ['mcp__my-srv__other', 'my-srv.other'],
  ['mcp__a_b__find', 'a.b.find'],
])('a host calls %s what the config calls %s', ([name, id]) => {
  expect(toolIdOf(name, ['my-srv.look-up.x', 'pay.*'], ['a.b'])).toBe(id);
});
