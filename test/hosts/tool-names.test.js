import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';

const NEVER = { require: 'false' };

async function refusalOf(host, tools, tool, prepare) {
  const world = scratch();
  prepare?.(world);
  const input = JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 's', tool_name: tool, tool_input: {} });
  const config = world.write('tare.yaml', { tools });
  const { stdout } = await world.tare(['hook', '--host', host, '--config', config], { input });
  return JSON.parse(stdout || '{}').hookSpecificOutput?.permissionDecisionReason;
}

test.for([
  ['opencode', 'host.bash', 'shell'],
  ['opencode', 'host.shell', 'bash'],
  ['opencode', 'host.task', 'subagent'],
  ['copilot', 'host.bash', 'Bash'],
  ['copilot', 'my-shop.get-sum', 'my-shop-get-sum'],
  ['copilot', 'my-shop.*', 'my-shop-get-sum'],
  ['pi', 'my-shop.get-sum', 'mcp__my_shop__get_sum'],
])('on %s, a rule on %s binds %s', async ([host, rule, tool]) => {
  expect(await refusalOf(host, { [rule]: NEVER }, tool)).toContain('false');
});

test('a config that uses both names of a renamed tool is refused, since only one could bind', async () => {
  const tools = { 'host.bash': NEVER, 'host.shell': NEVER };
  expect(await refusalOf('opencode', tools, 'shell')).toContain('which are one tool');
});

test("Copilot CLI's own files say where a server's name ends", async () => {
  const known = (world) => world.write('~/.copilot/mcp-config.json', { mcpServers: { shop: { command: 'x' } } });
  expect(await refusalOf('copilot', { '*.sum': NEVER }, 'shop-get-sum', known)).toBeUndefined();
});
