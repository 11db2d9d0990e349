// The CPU time that `preselect` adds to a conversation's first request, and the tokens that it lists.
// Usage: node bench/preselect.js FILE..., where each file holds one server's saved tools. Copies of them make 10,000.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { loadCounter, openaiChatAdapter, openConversation, openTare } from '../dist/index.js';

const PROMPTS = ['Please rename the file plums.txt to jam.txt.', 'Take a screenshot of the page that is open.'];
const ROUNDS = 3;
const files = process.argv.slice(2);

function toolsIn(file) {
  const saved = JSON.parse(readFileSync(file, 'utf8'));
  const own = ({ name, description, inputSchema }) => [name, { description, inputSchema, execute() {} }];
  return Object.fromEntries((saved.tools ?? saved).map(own));
}

/** One fresh process: its first conversation, which builds the index, and then another. */
async function measure({ preselect, least }) {
  const tools = {};
  let count = 0;
  for (let copy = 0; copy === 0 || count < least; copy++) {
    for (const file of files) {
      if (copy > 0 && count >= least) break;
      const its = toolsIn(file);
      tools[basename(file, '.json') + (copy || '')] = its;
      count += Object.keys(its).length;
    }
  }
  const dir = mkdtempSync(join(tmpdir(), 'tare-bench-'));
  const tare = await openTare({ config: { expose: 'search', preselect }, tools, dir, env: { HOME: dir }, warn() {} });
  const ms = [];
  let request;
  for (const content of PROMPTS) {
    const before = process.cpuUsage();
    request = await openaiChatAdapter(await openConversation(tare)).prepare({ messages: [{ role: 'user', content }] });
    const { user, system } = process.cpuUsage(before);
    ms.push((user + system) / 1000);
  }
  await tare.close();
  rmSync(dir, { recursive: true });
  return { count, ms, tokens: (await loadCounter()).count(JSON.stringify(request.tools)) };
}

function inFreshProcess(arm) {
  const env = { ...process.env, BENCH_ARM: JSON.stringify(arm) };
  return JSON.parse(execFileSync(process.execPath, process.argv.slice(1), { env }));
}

if (process.env.BENCH_ARM) console.log(JSON.stringify(await measure(JSON.parse(process.env.BENCH_ARM))));
else {
  for (const least of [0, 10_000]) {
    const rounds = Array.from({ length: ROUNDS }, () =>
      [0, 8].map((preselect) => inFreshProcess({ preselect, least })),
    );
    const added = (i) => rounds.map(([off, on]) => on.ms[i] - off.ms[i]).sort((a, b) => a - b)[ROUNDS >> 1];
    const [[off, on]] = rounds;
    console.log(
      `${on.count} tools: ${added(0).toFixed(0)} ms in a new process, ${added(1).toFixed(0)} ms after that; ${off.tokens} to ${on.tokens} tokens`,
    );
  }
}
