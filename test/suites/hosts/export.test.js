import { parse as parseToml, stringify as toml } from 'smol-toml';
import { expect, test } from 'vitest';
import { hostsFor } from './behaviours.js';
import { crowdedServers } from './crowd.js';
import { inTurn, realHost } from './harness.js';

const ROLE = ['browser.red_browser_click', 'demo.red_get-sum', 'demo.blue_echo'];

const merge = (base, piece) =>
  base?.constructor !== Object && Object.getPrototypeOf(base ?? 0) !== null
    ? piece
    : { ...base, ...Object.fromEntries(Object.entries(piece).map(([key, value]) => [key, merge(base[key], value)])) };

/** The file that a user would paste the piece into, and what makes the host send every tool that it has. */
const PASTING = {
  'claude-code': { file: '~/.claude/settings.json', env: { ENABLE_TOOL_SEARCH: 'false' } },
  codex: { file: '~/.codex/config.toml', parse: parseToml, print: toml, model: 'local-27b' },
  opencode: { file: '~/.config/opencode/opencode.json' },
  'opencode-2': { file: '~/.config/opencode/opencode.json', entry: { codemode: false } },
  copilot: { file: '~/.copilot/mcp-config.json' },
  pi: { file: '~/.pi/agent/mcp.json' },
  'gemini-cli': { file: '~/.gemini/settings.json' },
};

async function hostWithRole(id) {
  const host = realHost(id);
  const servers = await crowdedServers(host);
  for (const server of Object.values(servers)) Object.assign(server, PASTING[id].entry);
  host.configure({ servers });
  host.write('tare.yaml', { roles: { clerk: ROLE } });
  const exported = (...flags) => host.json(['export', '--host', host.id, '--role', 'clerk', '--trust', ...flags]);
  return { host, exported };
}

const serverTools = ({ tools }) =>
  tools.flatMap(({ name }) => /(?:red|green|blue|grey|pink)_.*/.exec(name)?.[0].replace('-', '_') ?? []).sort();
const EXPECTED = ['blue_echo', 'red_browser_click', 'red_get_sum'];

test.for(hostsFor('init'))('with an exported allowlist, %s sends the tools of the role and no others', async (id) => {
  const { host, exported } = await hostWithRole(id);
  const { file, parse = JSON.parse, print = JSON.stringify, ...options } = PASTING[id];
  host.write(file, print(merge(parse(host.read(file)), parse((await exported()).text))));
  const call = options.entry
    ? { name: 'demo_blue_echo', args: { message: 'hi' } }
    : host.call('demo', 'blue_echo', { message: 'hi' });
  const script = inTurn({ call });
  const { turns } = await host.run('Echo it.', { ...options, script });
  expect(serverTools(turns[0])).toEqual(EXPECTED);
  expect(turns[1].results[0]).toContain('ran blue_echo');
});

test('an exported subagent of Claude Code has the tools of the role and no others', async () => {
  const { host, exported } = await hostWithRole('claude-code');
  const { file, text } = await exported('--subagent');
  host.write(file, text);
  const { turns } = await host.run('hello', { args: ['--agent', 'clerk'], env: { ENABLE_TOOL_SEARCH: 'false' } });
  expect(serverTools(turns[0])).toEqual(EXPECTED);
});
