// `node examples/gateway.js`: weighs the example project, puts the gateway before its servers, uses it, and weighs it again.
// It works on a copy, with an empty home folder, so it reads and changes nothing of yours.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const inCheckout = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const root = realpathSync(mkdtempSync(join(tmpdir(), 'tare-demo-')));
const [cwd, home] = [join(root, 'project'), join(root, 'home')];
const { PATH, SystemRoot, NO_COLOR } = process.env;
const env = { PATH, SystemRoot, NO_COLOR, HOME: home, USERPROFILE: home, TARE_SYSTEM_ROOT: home };

function tare(args, stdout = 'pipe') {
  const options = { cwd, env, encoding: 'utf8', stdio: ['ignore', stdout, 'inherit'] };
  return execFileSync(process.execPath, [inCheckout('dist/tare.js'), ...args, '--trust'], options);
}

function weigh() {
  const [{ everyTurn, items }] = JSON.parse(tare(['audit', '--host', 'opencode', '--json'])).hosts;
  const tools = items.filter(({ kind }) => kind === 'tool');
  return [tools.length, tools.reduce((sum, tool) => sum + tool.everyTurn, 0), everyTurn];
}

/** Starts the entry that `tare init` wrote, as the host would, and does what a model would. */
async function useGateway() {
  const [command, ...args] = JSON.parse(readFileSync(join(cwd, 'opencode.json'), 'utf8')).mcp.tare.command;
  const client = new Client({ name: 'demo', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, cwd, env }));
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    console.log(`\n> ${name} ${JSON.stringify(input)}\n${content[0].text.trimEnd()}`);
  };
  try {
    await call('search_tools', { query: 'read a text file', limit: 3 });
    await call('call_tool', { name: 'filesystem.read_text_file', arguments: { path: 'notes/release.md' } });
  } finally {
    await client.close();
  }
}

try {
  mkdirSync(home);
  cpSync(inCheckout('examples/project'), cwd, { recursive: true });
  symlinkSync(inCheckout('node_modules'), join(cwd, 'node_modules'), 'junction');

  console.log('$ tare audit --host opencode\n');
  tare(['audit', '--host', 'opencode'], 'inherit');
  const before = weigh();

  console.log(
    '\n$ tare init --host opencode --yes\nOpenCode now reaches the five servers through `tare serve`. Its model would go on like this:',
  );
  tare(['init', '--host', 'opencode', '--yes']);
  await useGateway();

  const after = weigh();
  const row = (label, ...cells) =>
    console.log(label.padEnd(28) + cells.map((cell) => cell.toLocaleString('en').padStart(9)).join(''));
  console.log();
  row('Every turn (o200k_base)', 'before', 'after');
  for (const [i, label] of ['MCP tools listed', 'Their tokens', 'All tokens before the task'].entries())
    row(label, before[i], after[i]);
} finally {
  rmSync(root, { recursive: true, force: true });
}
