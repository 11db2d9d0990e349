// `npm start`: the bill of Claude Code as it comes, `tare tune`, and the bill again.
// It works in an empty home folder with a generated month of history, so it reads and changes nothing of yours.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
const TOOLS = ['Read', 'Bash', 'Edit', 'Bash', 'Write', 'Read', 'Agent', 'WebFetch'];
const [DAYS, TURNS_A_DAY] = [30, 80];

const root = realpathSync(mkdtempSync(join(tmpdir(), 'tare-demo-')));
const [cwd, home] = [join(root, 'project'), join(root, 'home')];
const { SystemRoot, NO_COLOR } = process.env;
// On this PATH `tune` finds no installed host to ask.
const env = { PATH: home, SystemRoot, NO_COLOR, HOME: home, USERPROFILE: home, TARE_SYSTEM_ROOT: home };

function tare(...args) {
  console.log(`\n$ tare ${args.join(' ')}`.trimEnd());
  execFileSync(process.execPath, [TARE, ...args], { cwd, env, stdio: ['ignore', 'inherit', 'inherit'] });
}

/** One conversation a day, in Claude Code's own format. */
function writeHistory() {
  const folder = join(home, '.claude', 'projects', 'demo');
  mkdirSync(folder, { recursive: true });
  for (let day = 1; day <= DAYS; day++) {
    const lines = Array.from({ length: TURNS_A_DAY }, (_, turn) => {
      const id = `${day}-${turn}`;
      const read = turn === 0 ? 0 : 17_000 + 600 * (turn - 1);
      const usage = {
        cache_read_input_tokens: read,
        cache_creation_input_tokens: read ? 600 : 17_000,
        output_tokens: 200,
      };
      const content = [{ type: 'tool_use', id, name: TOOLS[turn % TOOLS.length], input: {} }];
      const timestamp = new Date(Date.now() - day * 86_400_000 + turn * 30_000);
      const message = { id, model: 'claude-opus-4-8', usage, content };
      return JSON.stringify({ type: 'assistant', sessionId: `day-${day}`, cwd, timestamp, message });
    });
    writeFileSync(join(folder, `day-${day}.jsonl`), lines.join('\n'));
  }
}

try {
  mkdirSync(cwd);
  writeHistory();
  console.log('Claude Code as it comes, in a scratch home folder, with a generated month of ordinary use.');
  tare();
  tare('tune', '--yes');
  tare();
} finally {
  rmSync(root, { recursive: true, force: true });
}
