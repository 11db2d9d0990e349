import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { stdioClient, textOf } from '../support/client.js';
import { ROOT, scratch } from '../support/scratch.js';
import { open } from './open.js';

const TOOLS = `
import { execFileSync } from 'node:child_process';
import * as z from '${pathToFileURL(join(ROOT, 'node_modules/zod/index.js'))}';
console.log('loading');
export default {
  count: {
    description: 'Count the jars.', effect: 'read', inputSchema: { type: 'object' },
    execute(_, { caller }) {
      process.stdout.write('{"jsonrpc":"2.0","id":1,');
      execFileSync(process.execPath, ['-e', 'process.stdout.write("{noise")'], { stdio: 'inherit' });
      return { jars: 7, caller };
    },
  },
  refund: {
    description: 'Pay money back.', effect: 'irreversible',
    inputSchema: z.object({ amount: z.number().refine((n) => n !== 13, 'is unlucky'), unit: z.string().default('EUR') }),
    needsApproval: ({ amount }) => amount > 100,
    execute: ({ amount, unit }) => amount + ' ' + unit,
  },
  fail: { description: 'Throw.', inputSchema: {}, execute() { throw new Error('no lids'); } },
};`;
const config = { servers: { shop: { module: './tools.mjs' } } };

function shop() {
  const world = scratch();
  world.write('tools.mjs', TOOLS);
  world.write('tare.yaml', config);
  return world;
}

test("a module's tools keep their schema, effect, approval and caller", async () => {
  const tare = (await open({ config }, shop())).as({ id: 'alice', scopes: ['read', 'write'] });
  const said = async (name, args) => textOf(await tare.call(`shop.${name}`, args));
  expect(JSON.parse(await said('count'))).toEqual({ jars: 7, caller: { id: 'alice', scopes: ['read', 'write'] } });
  expect(await said('refund', { amount: 5 })).toBe('5 EUR');
  expect(await said('refund', { amount: 13 })).toMatch(/was not called: amount: is unlucky/);
  expect(await said('refund', { amount: 500 })).toMatch(/tare approve/);
  expect(await tare.call('shop.fail')).toMatchObject({ isError: true, content: [{ text: 'no lids' }] });
  const { tools } = await tare.list();
  expect(tools.find(({ name }) => name === 'shop__refund').annotations.destructiveHint).toBe(true);
});

test('a host gets only protocol, and cannot name another caller', async () => {
  const host = await stdioClient(shop().start(['serve', '--trust']));
  const _meta = { 'tare/module': { caller: { id: 'root' }, judge: 'faults' } };
  const result = await host.request('tools/call', { name: 'shop__count', _meta });
  expect(JSON.parse(textOf(result))).toEqual({ jars: 7, caller: { id: 'local' } });
  expect(host.lines.join()).not.toMatch(/noise|loading/);
});

test('a child of the module that prints all the while does not break a long result', async () => {
  const world = shop();
  world.write(
    'noisy.cjs',
    'console.error("up"); for (const end = Date.now() + 3000; Date.now() < end; ) console.log("1%");',
  );
  world.write(
    'tools.mjs',
    `import { spawn } from 'node:child_process';
import { once } from 'node:events';
async function execute() {
  await once(spawn(process.execPath, ['noisy.cjs'], { stdio: ['ignore', 'inherit', 'pipe'] }).stderr, 'data');
  return 'x'.repeat(2e6);
}
export default { report: { description: 'Report.', inputSchema: {}, execute } };`,
  );
  const tare = await open({ config: { ...config, resultBudget: 'off' } }, world);
  expect(textOf(await tare.call('shop.report'))).toHaveLength(2e6);
});

test('a child of the module that reads its stdin finds it empty, and takes no request', async () => {
  const world = shop();
  world.write(
    'tools.mjs',
    `import { execFileSync } from 'node:child_process';
const reads = ['-p', 'JSON.stringify(fs.readFileSync(0, "utf8"))'];
const execute = () => execFileSync(process.execPath, reads, { stdio: ['inherit', 'pipe', 'ignore'], encoding: 'utf8' });
export default { convert: { description: 'Convert.', inputSchema: {}, execute } };`,
  );
  const tare = await open({ config }, world);
  const results = await Promise.all([1, 2, 3].map((n) => tare.call('shop.convert', { n })));
  expect(results.map(textOf)).toEqual(['""\n', '""\n', '""\n']);
});

test('commands see the tools as the module has them now, and only with consent', async () => {
  const world = shop();
  expect((await world.tare(['search', 'jars'])).stderr).toMatch(/not trusted/);
  expect((await world.tare(['search', '--trust', 'jars'])).stdout).toMatch(/shop\.count/);
  expect((await world.tare(['audit', '--trust', '--json'])).stdout).toMatch(/refund/);
  world.write('tools.mjs', TOOLS.replace('count:', 'tally:'));
  expect((await world.tare(['search', '--trust', 'jars'])).stdout).toMatch(/shop\.tally/);
});

test("a tool's own time limit ends in an unknown outcome, not in its framework's words for it", async () => {
  const world = scratch();
  world.write(
    'tools.mjs',
    `export default [{
      type: 'function', name: 'late', description: '', parameters: { type: 'object' }, timeoutMs: 50,
      needsApproval: async () => false,
      invoke: () => new Promise((done) => setTimeout(done, 50, 'It timed out.')),
    }];`,
  );
  const tare = await open({ config }, world);
  for (let i = 0; i < 5; i++) {
    const result = await tare.call('shop.late', { i });
    expect([result.isError, textOf(result)]).toEqual([true, expect.stringMatching(/unknown: it timed out after/)]);
  }
});

test('a module that was compiled to CommonJS has its default export too', async () => {
  const world = scratch();
  world.write(
    'tools.cjs',
    `Object.defineProperty(exports, '__esModule', { value: true });
exports.default = { count: { inputSchema: {}, execute: () => 'seven' } };`,
  );
  const tare = await open({ config: { servers: { shop: { module: 'tools.cjs' } } } }, world);
  expect(textOf(await tare.call('shop.count'))).toBe('seven');
});

test.each([
  ['export const tools = {};', /no default export/],
  ['export default { a: { inputSchema: {} } };', /shop\.a, `execute` must be a function/],
  ['throw new Error("no database")', /no database/],
  ['for (let i = 0; i < 1e5; i++) console.error("loading"); throw new Error("no database")', /no database/],
  ['await new Promise(() => {});', /awaits something that never comes/],
])('a module that cannot be used says why: %s', async (source, reason) => {
  const world = shop();
  world.write('tools.mjs', source);
  const { code, stdout, stderr } = await world.tare(['search', '--trust', 'jars']);
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(reason)]);
});
