// A well-used machine: hundreds of real tool definitions, and skills, subagents, commands and memory for each host.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { ROOT } from '../../support/scratch.js';

const REPLAY = join(dirname(fileURLToPath(import.meta.url)), 'replay-server.js');
const PACKAGES = {
  browser: '@playwright/mcp',
  notes: '@notionhq/notion-mcp-server',
  graph: '@modelcontextprotocol/server-memory',
  demo: '@modelcontextprotocol/server-everything',
};
const COPIES = ['red', 'green', 'blue', 'grey', 'pink'];

/** The entry that starts a server from this project's own node_modules. */
export function packagedServer(name, ...args) {
  const folder = join(ROOT, 'node_modules', name);
  const [program] = Object.values(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).bin);
  return { command: process.execPath, args: [join(folder, program), ...args] };
}

/** The entry of a server that lists this catalog. */
export const replayServer = (world, name, catalog) => ({
  command: process.execPath,
  args: [REPLAY, world.write(join(world.root, 'catalogs', `${name}.json`), catalog)],
});

async function listOnce({ command, args }, env) {
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  send({ id: 1, method: 'initialize', params: hello });
  let instructions;
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const { id, result } = JSON.parse(line);
      if (id === 2) return { tools: result.tools, instructions };
      if (id !== 1) continue;
      instructions = result.instructions;
      send({ method: 'notifications/initialized' });
      send({ id: 2, method: 'tools/list' });
    }
    throw new Error(`${args[0]} ended before it listed its tools`);
  } finally {
    child.kill();
  }
}

let realCatalogs;

/** Four real servers' definitions, each five times over under other names. Replayed, since a host drops a slow server. */
export async function crowdedServers(world) {
  realCatalogs ??= Promise.all(
    Object.entries(PACKAGES).map(async ([name, from]) => [name, await listOnce(packagedServer(from), world.env)]),
  );
  const servers = {};
  for (const [name, { tools, instructions }] of await realCatalogs) {
    const copies = COPIES.flatMap((copy) => tools.map((tool) => ({ ...tool, name: `${copy}_${tool.name}` })));
    servers[name] = replayServer(world, name, { tools: copies, instructions });
  }
  return servers;
}

const VERBS = ['Review', 'Migrate', 'Summarise', 'Deploy', 'Translate', 'Profile', 'Archive'];
const THINGS = ['invoices', 'database schemas', 'release notes', 'support tickets', '請求書', 'container images'];
const sentence = (i) =>
  `${VERBS[i % VERBS.length]} the ${THINGS[i % THINGS.length]} of team ${i}, and say what changed since the last run.`;
const prose = (from, count, gap = ' ') => Array.from({ length: count }, (_, i) => sentence(from + i)).join(gap);
const markdown = (name, i) =>
  `---\nname: ${name}\ndescription: ${prose(i, 1 + (i % 4))}\n---\n\n${prose(i, 20, '\n')}\n`;

const PLACES = {
  'claude-code': {
    skills: ['~/.claude/skills', '.claude/skills'],
    memory: ['~/.claude/CLAUDE.md', 'CLAUDE.md', '.claude/rules/style.md'],
    agents: '.claude/agents',
    commands: '.claude/commands',
  },
  codex: { skills: ['~/.codex/skills', '.agents/skills'], memory: ['~/.codex/AGENTS.md', 'AGENTS.md'] },
  opencode: {
    skills: ['~/.config/opencode/skills', '.opencode/skills'],
    memory: ['~/.config/opencode/AGENTS.md', 'AGENTS.md'],
    agents: '.opencode/agents',
    commands: '.opencode/commands',
  },
  'gemini-cli': {
    skills: ['~/.gemini/skills', '.gemini/skills'],
    memory: ['~/.gemini/GEMINI.md', 'GEMINI.md'],
    agents: '.gemini/agents',
  },
  copilot: {
    skills: ['~/.copilot/skills', '.github/skills'],
    memory: ['~/.copilot/copilot-instructions.md', 'AGENTS.md', '.github/instructions/style.instructions.md'],
    agents: '.github/agents',
  },
  pi: { skills: ['~/.pi/agent/skills', '.pi/skills'], memory: ['~/.pi/agent/AGENTS.md', 'AGENTS.md'] },
  dsh: { skills: ['~/.dsh/skills', '.dsh/skills'], memory: ['~/.dsh/AGENTS.md', 'AGENTS.md'] },
};

export function writeSkills(host, count) {
  const { skills } = PLACES[host.id];
  for (let i = 0; i < count; i++) host.write(`${skills[i % 2]}/task-${i}/SKILL.md`, markdown(`task-${i}`, i));
}

export function writeAgentsAndCommands(host, count) {
  const { agents, commands } = PLACES[host.id];
  for (let i = 0; i < count; i++) {
    if (agents) host.write(`${agents}/expert-${i}.md`, markdown(`expert-${i}`, i));
    if (commands) host.write(`${commands}/chore-${i}.md`, markdown(`chore-${i}`, i));
  }
}

export function writeMemory(host) {
  for (const [i, file] of PLACES[host.id].memory.entries()) {
    host.write(file, `# Notes ${i}\n\n- ${prose(100 * i, 60, '\n- ')}\n`);
  }
}
