// Runs tare beside a direct connection, a bare relay and four peers in turns, and prints the figures and their ratios.
// Usage: npm run bench -- [--no-peers] [SAVED_TOOLS.json...]. Without files it lists the example project's servers.
// Linux only. It needs `unshare` and `ip`, and for the peers Python and `micromamba`.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { readSavedTools } from '../dist/index.js';
import { inCheckout, installPeers, isolated } from './peers.js';

const { values, positionals } = parseArgs({ options: { 'no-peers': { type: 'boolean' } }, allowPositionals: true });
const scratch = fs.mkdtempSync(join(tmpdir(), 'tare-bench-'));
const runNode = (args, options) => isolated([process.execPath, ...args], scratch, options);

function exampleSnapshot() {
  const [cwd, file] = [join(scratch, 'project'), join(scratch, 'snapshot.json')];
  fs.cpSync(inCheckout('examples/project'), cwd, { recursive: true });
  fs.symlinkSync(inCheckout('node_modules'), join(cwd, 'node_modules'));
  runNode([inCheckout('dist/tare.js'), 'audit', '--trust', '--save', file], { cwd, stdio: ['ignore', 'ignore', 2] });
  return file;
}

try {
  const files = positionals.length > 0 ? positionals : [exampleSnapshot()];
  const catalogs = join(scratch, 'catalogs.json');
  fs.writeFileSync(catalogs, JSON.stringify(files.flatMap((file) => readSavedTools(file).catalogs)));
  runNode([inCheckout('bench/gateway/run.js'), values['no-peers'] ? '-' : installPeers(), catalogs]);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
