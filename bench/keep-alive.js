// A warm `tare call --keep-alive` over an empty Node process. node bench/keep-alive.js
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const RUNS = 31;
const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const env = { PATH: process.env.PATH, HOME: mkdtempSync(join(tmpdir(), 'tare-bench-')) };
const call = [
  at('../dist/tare.js'),
  'call',
  'memory.read_graph',
  '--config',
  at('../examples/trial/tare.yaml'),
  '--keep-alive',
  '2s',
];

function timeOf(args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { env });
  return performance.now() - start;
}

const cold = timeOf(call);
const rounds = Array.from({ length: RUNS }, () => [timeOf(call), timeOf(['-e', '0'])]);
const [warm, empty] = [0, 1].map((i) => rounds.map((round) => round[i]).sort((a, b) => a - b)[(RUNS - 1) / 2]);
console.log(
  `cold ${cold.toFixed(0)} ms, warm ${warm.toFixed(0)} ms: ${(warm / empty).toFixed(2)} times an empty Node process`,
);
