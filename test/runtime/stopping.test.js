import { once } from 'node:events';
import { existsSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../mcp/serve/set-up.js';
import { eventually } from '../support/servers/index.js';
import { command, project } from './setup.js';

const call = (id, name, args = {}) =>
  `${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } })}\n`;
const LINGERS = command("require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)");

test.skipIf(process.platform === 'win32').for([
  ['before', 'SIGTERM'],
  ['after', 'SIGTERM'],
  ['before', 'SIGKILL'],
])('a `%s` command does not outlive a gateway that gets %s', async ([when, signal]) => {
  const world = project({ expose: 'static', tools: { 'p.echo': { [when]: LINGERS } } });
  const gateway = world.start(['serve']);
  gateway.stdin.write(call(1, 'p__echo', { text: 'a' }));
  const pid = await eventually(() => existsSync(world.path('pid')) && Number(world.read('pid')));
  gateway.kill(signal);
  await once(gateway, 'exit');
  await eventually(() => !isAlive(pid));
  expect(isAlive(pid)).toBe(false);
});

test.skipIf(process.platform === 'win32')('SIGTERM ends a gateway whose output nobody reads', async () => {
  const world = project({ expose: 'static', resultBudget: 'off' });
  const gateway = world.start(['serve']);
  gateway.stdin.on('error', () => {}).write(call(1, 'p__echo', { text: 'a'.repeat(2_000_000) }));
  await eventually(() => world.log().length > 0);
  gateway.kill('SIGTERM');
  expect(await once(gateway, 'exit')).toEqual([0, null]);
});

test('a store that was cut to nothing is not taken for a new one', async () => {
  const world = project({ tools: { 'p.refund': { once: { per: 'args.order' } } } });
  const refund = () => world.tare(['call', 'p.refund', '{"order":"A","amount":1}']);
  expect(await refund()).toMatchObject({ code: 0, stderr: '' });
  const configs = world.path('~/.local/state/tare/configs');
  truncateSync(join(configs, readdirSync(configs)[0], 'state.db'));
  const { stdout, stderr } = await refund();
  expect(stdout + stderr).toContain('cut to 0 bytes');
  expect(world.server.calls('refund')).toHaveLength(1);
});
