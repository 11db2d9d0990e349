// The plugin as it is written to the user's file, loaded as OpenCode loads it.
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { pluginText } from '../../../src/hosts/opencode/plugin.ts';
import { scratch } from '../../support/scratch.js';

const CALL = { tool: 'read', sessionID: 's', callID: 'c' };
const CAP = { tools: { 'host.read': { resultBudget: 2000 } } };
const MOVED = [
  ['Node', ['/gone/node', '/gone/tare.js']],
  ['tare', [process.execPath, '/gone/tare.js']],
];

async function load(world, command, onlySaves) {
  const path = world.write('plugin.mjs', pluginText(command, onlySaves));
  const plugin = await (await import(pathToFileURL(path))).default.server({ directory: world.dir });
  return async () => {
    const output = { output: 'the text' };
    await plugin['tool.execute.before'](CALL, { args: { filePath: 'a' } });
    await plugin['tool.execute.after'](CALL, output);
    return output.output;
  };
}

test.for(MOVED)('after %s has moved, a config that only caps lets calls through', async ([, tare]) => {
  const world = scratch();
  const read = await load(world, [...tare, 'hook', '--config', world.write('tare.yaml', CAP)]);
  expect(await read()).toBe('the text');
});

test.for(MOVED)('after %s has moved, a config that guards refuses, and names the mend', async ([, tare]) => {
  const world = scratch();
  const read = await load(world, [...tare, 'hook', '--host', 'opencode']);
  const rules = [{ require: 'false' }, { once: true }, { ask: true }, { manual: true }, { effect: 'irreversible' }];
  const configs = [...rules, { before: ['x'] }, { after: ['x'] }].map((rule) => ({ tools: { 'host.bash': rule } }));
  for (const config of [...configs, { flows: {} }, Buffer.from('\ufeffflows: {}', 'utf16le')]) {
    world.write('tare.yaml', config);
    await expect(read()).rejects.toThrow('run `tare init --host opencode`');
  }
});

test('a plugin that only saves refuses nothing, even where its hook does', async () => {
  const world = scratch();
  const answer = JSON.stringify({ hookSpecificOutput: { permissionDecisionReason: 'The config has a typo.' } });
  const read = await load(world, [process.execPath, '-e', `console.log(${JSON.stringify(answer)})`], true);
  expect(await read()).toBe('the text');
});
