// Hit rates of search by keywords, with a model, and of FastMCP; and what a model adds to a search among 10,000 tools.
// Usage: node bench/search.js SET..., where a set is a folder with tools.json and queries.jsonl. Linux only.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inCheckout, installPythonPeers, isolated } from './peers.js';

const LARGE = 10_000;
const MODEL = ['--embeddings', 'default'];
const home = fs.mkdtempSync(join(tmpdir(), 'tare-bench-'));
const captured = { stdio: ['ignore', 'pipe', 'ignore'], maxBuffer: 2 ** 28 };
const python = join(installPythonPeers(), 'python');

function search(tools, queries, flags = []) {
  const args = [inCheckout('dist/tare.js'), 'search', '--json', '--from', tools, '--queries', queries, ...flags];
  const env = { ...process.env, HOME: home, TARE_HOME: home };
  const { results } = JSON.parse(execFileSync(process.execPath, args, { ...captured, cwd: home, env }));
  return results.map((result) => result.tools.map(({ server, name }) => `${server}/${name}`));
}

const ARMS = {
  FastMCP: (...files) =>
    JSON.parse(isolated([python, inCheckout('bench/search/fastmcp-search.py'), ...files], home, captured)),
  keywords: search,
  'with the model': (...files) => search(...files, MODEL),
};

function printHitRates(tools, queries) {
  const lines = fs.readFileSync(queries, 'utf8').trim().split('\n');
  for (const [name, arm] of Object.entries(ARMS)) {
    const ranks = arm(tools, queries).map((ids, i) => ids.findIndex((id) => JSON.parse(lines[i]).gold.includes(id)));
    const rate = (some, depth) => (some.filter((rank) => rank >= 0 && rank < depth).length / some.length).toFixed(3);
    console.log(`  ${name}: hit@1 ${rate(ranks, 1)}, hit@5 ${rate(ranks, 5)}`);
  }
}

/** The copies' servers differ only in dashes, so they share their vectors. That saves minutes and no work of a search. */
function printTimes(tools, queries) {
  const given = JSON.parse(fs.readFileSync(tools, 'utf8'));
  const copy = (_, n) => given.map((tool) => ({ ...tool, server: tool.server + '-'.repeat(n + 1) }));
  const many = Array.from({ length: Math.ceil(LARGE / given.length) }, copy).flat();
  const [large, first] = [join(home, 'large.json'), join(home, 'first.jsonl')];
  fs.writeFileSync(large, JSON.stringify(many));
  const lines = fs.readFileSync(queries, 'utf8').trim().split('\n');
  fs.writeFileSync(first, lines[0]);
  const time = (file, flags) => {
    const started = performance.now();
    search(large, file, flags);
    return performance.now() - started;
  };
  search(large, first, MODEL);
  const [plain, fused] = [[], MODEL].map((flags) => (time(queries, flags) - time(first, flags)) / (lines.length - 1));
  console.log(`Among ${many.length} tools: ${plain.toFixed(1)} ms by keywords, ${fused.toFixed(1)} ms with the model`);
}

try {
  const sets = process.argv.slice(2).map((set) => [resolve(set, 'tools.json'), resolve(set, 'queries.jsonl')]);
  for (const files of sets) {
    console.log(files[0]);
    printHitRates(...files);
  }
  printTimes(...sets[0]);
} finally {
  fs.rmSync(home, { recursive: true, force: true });
}
