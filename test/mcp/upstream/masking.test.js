import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { fixtureServer } from '../../support/servers/index.js';

const KEY = 'plum jar/97';

test("a tool's error loses its server's secret and nothing else, and a result stays whole", async () => {
  const world = scratch();
  const fail = {
    isError: true,
    content: [{ type: 'text', text: `no access with ${KEY}. Retry with token=a81bc93d` }],
    structuredContent: { tried: [encodeURIComponent(KEY)] },
  };
  const tools = [{ name: 'fail', inputSchema: { type: 'object' } }, 'echo'];
  const s = { ...fixtureServer(world, { tools, results: { fail } }).entry, env: { SHOP_API_KEY: KEY } };
  const config = ['--config', world.write('tare.yaml', { servers: { s } })];
  expect(await world.json(['call', 's.fail', ...config])).toMatchObject({
    content: [{ text: 'no access with ***. Retry with token=a81bc93d' }],
    structuredContent: { tried: ['***'] },
  });
  world.write('program.js', 'await tools.s.fail({})');
  for (const command of [
    ['call', 's.fail', '--keep-alive', '1s'],
    ['run', 'program.js'],
  ]) {
    expect((await world.tare([...command, ...config])).stderr).toContain('no access with ***');
  }
  expect((await world.tare(['call', 's.echo', JSON.stringify({ text: KEY }), ...config])).stdout).toBe(`${KEY}\n`);
});
