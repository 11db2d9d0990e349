import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';

const NEVER = { require: 'false' };
const LONG = 'delete_every_single_record_of_the_customer_in_the_production_database';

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
  ['opencode', 'my.db.drop.all', 'mcp__my_db__drop_all'],
  ['claude-code', 'shop.example.com.*', 'mcp__shop_example_com__refund'],
  ['copilot', 'my.db.wipe', 'my-db-wipe'],
  ['copilot', `my-db.${LONG}`, `my-db-${LONG}`.slice(0, 64)],
  ['pi', `my-db.${LONG}`, 'mcp__my_db__delete_every_single_record_of_the_customer__5a0c874a'],
  ['codex', 'my-db.get-x', 'mcp__my_db__get_x_0005614718a3'],
  ['pi', 'my-db.get-x', 'mcp__my_db__get_x_25606631'],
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

test('a shortened name is refused where it may stand for two tools of the config, and passes where for none', async () => {
  const tools = { [`db.${LONG}`]: { require: 'true' }, [`db.${LONG}_too`]: NEVER, 'db.get_x_all': NEVER };
  expect(await refusalOf('copilot', tools, `db-${LONG}`.slice(0, 64))).toContain('names both');
  expect(await refusalOf('copilot', tools, `db-${LONG}`.slice(0, 63))).toBeUndefined();
  expect(await refusalOf('pi', tools, 'mcp__db__get_x_25606631')).toBeUndefined();
});
