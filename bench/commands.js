// Times each command on a small and a large generated input, beside an empty Node process and its fastest peer.
// Usage, after `npm run build`: node bench/commands.js [--no-peers] [--rounds 5] [COMMAND...]. It needs Linux, `unshare` and `ip`.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { inCheckout, installCommandPeers, isolated } from './peers.js';

const options = { 'no-peers': { type: 'boolean' }, rounds: { type: 'string', default: '5' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const peers = values['no-peers'] ? '-' : installCommandPeers();
const scratch = fs.mkdtempSync(join(tmpdir(), 'tare-bench-commands-'));
try {
  isolated([process.execPath, inCheckout('bench/commands/run.js'), peers, values.rounds, ...positionals], scratch);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
