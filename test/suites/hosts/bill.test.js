import { expect, test } from 'vitest';
import { crowdedServers, writeAgentsAndCommands, writeMemory, writeSkills } from './crowd.js';
import { realHost } from './harness.js';
import { billed, helloTokens, isClose } from './tokens.js';

const SETUPS = [
  { id: 'claude-code', with: 'tool search on', model: 'claude-opus-4-7' },
  { id: 'claude-code', with: 'tool search off', settings: { env: { ENABLE_TOOL_SEARCH: 'false' } } },
  { id: 'codex', with: 'a model that can search' },
  { id: 'codex', with: 'a model outside its catalogue', model: 'local-27b' },
  { id: 'opencode', with: 'all tools on' },
  // It also sends a tree of the project's folder, which would grow by the skills' files and be taken for their cost.
  { id: 'gemini-cli', with: 'all tools on', settings: { context: { includeDirectoryTree: false } }, args: ['--yolo'] },
];

// Each part is measured as what the real request grows by when the part is added.
test.for(SETUPS)('the audit of $id, with $with, is within 5% of what it sends', async ({ id, settings, ...setup }) => {
  const host = realHost(id);
  const model = setup.model ?? host.model;
  const audit = async () => (await host.json(['audit', '--host', id, '--model', model, '--timeout', '60s'])).hosts[0];
  let last = 0;
  async function growth() {
    const before = last;
    last = await helloTokens(host, { model, args: setup.args });
    return last - before;
  }

  host.configure({ settings });
  await growth();
  const bare = await audit();
  host.configure({ settings, servers: await crowdedServers(host) });
  const tools = await growth();
  writeSkills(host, 120);
  writeAgentsAndCommands(host, 8);
  const skills = await growth();
  writeMemory(host);
  const memory = await growth();

  const bill = await audit();
  const parts = {
    tools: [billed(bill, 'tool', 'instructions', 'builtin') - billed(bare), tools],
    skills: [billed(bill, 'skill', 'command', 'agent'), skills],
    memory: [billed(bill, 'memory'), memory],
  };
  const count = bill.items.filter(({ kind }) => kind === 'tool').length;
  console.info(
    `${id} ${host.version}, ${count} tools, ${setup.with}: [audit, sent]`,
    JSON.stringify({ ...parts, all: [bill.everyTurn, last] }),
  );
  expect(count).toBeGreaterThan(300);
  expect(Object.entries(parts).filter(([, [estimate, real]]) => !isClose(estimate, real))).toEqual([]);
});
