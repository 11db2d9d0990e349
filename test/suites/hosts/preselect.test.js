import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagedServer, replayServer } from './crowd.js';
import { inTurn, realHost } from './harness.js';

/** Each has its servers as it does by default, so pi and OpenCode 2 start with their own search. */
const HOSTS = {
  pi: { prefix: 'mcp__tare__', plugin: '~/.pi/agent/extensions/tare-preselect.js', entry: { exposure: undefined } },
  opencode: { prefix: 'tare_', plugin: '~/.config/opencode/plugins/tare-preselect.js', sortsTools: true },
  'opencode-2': { prefix: 'tare_', plugin: '~/.config/opencode/plugins/tare-preselect.js' },
};
const CONFIG = '~/.config/tare/tare.yaml';
const tool = (name, description) => ({ name, description, inputSchema: { type: 'object', properties: {} } });
const GARDEN = {
  instructions: 'Water only at dusk.',
  tools: [tool('water_plants', 'Waters the plants.'), tool('burn_plants', 'Burns the plants.')],
};

test.for(Object.keys(HOSTS))('%s lists the tools that a prompt matches, and keeps them', async (key) => {
  const { prefix, plugin, entry, sortsTools } = HOSTS[key];
  const host = realHost(key);
  const servers = {
    files: { ...packagedServer('@modelcontextprotocol/server-filesystem', host.dir), ...entry },
    notes: { ...packagedServer('@notionhq/notion-mcp-server'), ...entry },
    garden: { ...replayServer(host, 'garden', GARDEN), ...entry },
  };
  host.configure({ servers });
  const done = await host.tare(['tune', '--host', host.id, '--window', '32k', '--yes']);
  expect(done.code, done.stdout + done.stderr).toBe(0);
  const config = parse(host.read(CONFIG));
  expect(config.roles[host.id]).toMatchObject({ preselect: 8, tools: [] });
  config.roles[host.id].onDemand.push('!garden.burn_plants');
  host.write(CONFIG, config);

  const path = host.write('stock.txt', '731 jars');
  const call = (name, args) => ({ call: { name: prefix + name, args } });
  const namesIn = ({ tools }) => tools.map(({ name }) => name);
  const addedIn = (request) =>
    namesIn(request)
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length))
      .filter((name) => name.includes('__'));
  const toolsOf = ({ body }) => JSON.stringify(body.tools);

  const script = inTurn(call('files__read_text_file', { path }), call('files__read_text_file', { path: '/etc/none' }));
  const first = await host.run('Read the text file stock.txt.', { script });
  const [start, , end] = first.turns;
  expect(addedIn(start)).toHaveLength(8);
  expect(addedIn(start)).toContain('files__read_text_file');
  expect(namesIn(start)).toContain(`${prefix}search_tools`);
  expect(end.results).toEqual([expect.stringContaining('731 jars'), expect.stringContaining('Access denied')]);
  const withTools = first.requests.filter(({ tools }) => tools.length > 0);
  expect(new Set(withTools.map(toolsOf)).size).toBe(1);

  const resumed = async (prompt, script) => (await host.run(prompt, { script, args: ['--continue'] })).turns;
  expect(toolsOf((await resumed('Thanks. Go on.'))[0])).toBe(toolsOf(start));

  const [grown, watered] = await resumed(
    'Now water the plants, or burn the plants.',
    inTurn(call('garden__water_plants', {})),
  );
  const kept = sortsTools ? namesIn(grown).filter((name) => namesIn(start).includes(name)) : namesIn(grown);
  expect(kept.slice(0, start.tools.length)).toEqual(namesIn(start));
  expect(addedIn(grown)).toContain('garden__water_plants');
  expect(addedIn(grown)).not.toContain('garden__burn_plants');
  expect(JSON.stringify(grown.body)).toContain('Water only at dusk.');
  expect(watered.results.at(-1)).toContain('ran water_plants');

  // Where tare's hook cannot start, the prompt goes on with the search.
  host.write(plugin, host.read(plugin).replace('tare.js"', 'gone.js"'));
  const byId = call('call_tool', { name: 'garden.water_plants' });
  const { turns } = await host.run('Water the plants.', { script: inTurn(byId) });
  expect([addedIn(turns[0]), turns[1].results.at(-1)]).toEqual([[], expect.stringContaining('ran water_plants')]);
});
