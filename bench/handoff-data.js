// Lays out the conversations that a repository keeps on its branch entire/checkpoints/v1, as the hosts store them.
// Usage: node bench/handoff-data.js REPOSITORY FOLDER. The folder gets claude/ and codex/, for bench/handoff.js.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const [repository, folder] = process.argv.slice(2);
const git = (...args) => execFileSync('git', ['-C', repository, ...args], { maxBuffer: 2 ** 30, stdio: 'pipe' });
const [branch] = String(git('for-each-ref', '--format=%(refname)', 'refs/**/entire/checkpoints/v1')).split('\n');
const files = [...String(git('ls-tree', '-rl', branch)).matchAll(/blob (\w+) +(\d+)\t.*full\.jsonl$/gm)];

// Each checkpoint holds its conversation so far, so the largest copy is the whole one.
const written = new Set();
for (const [, blob] of files.sort((a, b) => b[2] - a[2])) {
  const head = String(execFileSync('sh', ['-c', 'git -C "$0" cat-file blob "$1" | head -c 200000', repository, blob]));
  const codex = /"type":"session_meta".*?"id":"([\w-]+)"/.exec(head)?.[1];
  const id = codex ?? (head.includes('"parentUuid"') && /"sessionId":"([\w-]+)"/.exec(head)?.[1]);
  if (!id || written.has(id)) continue;
  written.add(id);
  const path = join(folder, codex ? `codex/sessions/rollout-${id}.jsonl` : `claude/projects/p/${id}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, git('cat-file', 'blob', blob));
}
console.log(`${written.size} conversations`);
