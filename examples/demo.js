// `npm start`: the bill of Claude Code as it comes, `tare tune`, and the fresh start that it installs.
// It works in an empty home folder with a generated month of history, so it reads and changes nothing of yours.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
const [MINUTE, DAY] = [60_000, 86_400_000];
const [DAYS, TURNS_A_TASK, FIXED_LOAD, TOKENS_A_TURN] = [30, 12, 17_000, 1200];
const TASKS = [
  'Add CSV export to the orders page. Never touch the migrations, and spell it "colour".',
  'Quote fields that hold a comma.',
  'Now the same for invoices.',
  'Run the tests.',
  'Why does the totals test fail?',
  'Fix it, and keep the rounding as it is.',
  'Add a date filter.',
  'Use ISO dates.',
  'Update the docs.',
  'Rename the button to "Export".',
  'Check the narrow layout.',
  'Commit it.',
];
/** The task after lunch meets a cold cache. */
const AFTER_LUNCH = 7;

const root = realpathSync(mkdtempSync(join(tmpdir(), 'tare-demo-')));
const [cwd, home] = [join(root, 'project'), join(root, 'home')];
const transcriptOf = (day) => join(home, '.claude', 'projects', 'demo', `day-${day}.jsonl`);
const { SystemRoot, NO_COLOR } = process.env;
// On this PATH `tune` finds no installed host to ask.
const env = { PATH: home, SystemRoot, NO_COLOR, HOME: home, USERPROFILE: home, TARE_SYSTEM_ROOT: home };

const run = (args, options) =>
  execFileSync(process.execPath, [TARE, ...args], { cwd, env, encoding: 'utf8', ...options });

function show(...args) {
  console.log(`\n$ tare ${args.join(' ')}`.trimEnd());
  run(args, { stdio: ['ignore', 'inherit', 'inherit'] });
}

function callOf(turn) {
  const file_path = join(cwd, ['src/orders.ts', 'src/csv.ts', 'src/invoices.ts'][turn % 3]);
  const calls = [
    { name: 'Read', input: { file_path } },
    { name: 'Edit', input: { file_path } },
    { name: 'Bash', input: { command: 'npm test' } },
    { name: 'Write', input: { file_path } },
    { name: 'Agent', input: { description: 'Review the change' } },
    { name: 'WebFetch', input: {} },
  ];
  return calls[turn % calls.length];
}

/** One conversation a day, in Claude Code's own format. */
function writeDay(day) {
  let time = Date.now() - day * DAY;
  let context = 0;
  const line = (type, message) => {
    time += MINUTE / 2;
    return `${JSON.stringify({ type, sessionId: `day-${day}`, cwd, version: '2.1.358', timestamp: new Date(time), message })}\n`;
  };
  const lines = TASKS.flatMap((prompt, task) => {
    if (task === AFTER_LUNCH) time += 70 * MINUTE;
    const asked = line('user', { role: 'user', content: prompt });
    const turns = Array.from({ length: TURNS_A_TASK }, (_, turn) => {
      const id = `${day}-${task}-${turn}`;
      const read = task === AFTER_LUNCH && turn === 0 ? 0 : context;
      context += context ? TOKENS_A_TURN : FIXED_LOAD;
      const usage = { cache_read_input_tokens: read, cache_creation_input_tokens: context - read, output_tokens: 200 };
      const answer = (block) => line('assistant', { id, model: 'claude-opus-4-8', usage, content: [block] });
      if (turn === TURNS_A_TASK - 1) return answer({ type: 'text', text: 'Done, and the tests pass.' });
      const result = { type: 'tool_result', tool_use_id: id, content: '42 tests passed. '.repeat(120) };
      return (
        answer({ type: 'tool_use', id, ...callOf(task + turn) }) + line('user', { role: 'user', content: [result] })
      );
    });
    return [asked, ...turns];
  });
  writeFileSync(transcriptOf(day), lines.join(''));
}

/** Sends the installed hook what Claude Code sends it for a prompt into yesterday's conversation. */
function showOffer() {
  const [, settings] = /--fresh-start\W+([\w=,]+)/.exec(readFileSync(join(home, '.claude', 'settings.json'), 'utf8'));
  const event = { hook_event_name: 'UserPromptSubmit', session_id: 'day-1', transcript_path: transcriptOf(1), cwd };
  const input = JSON.stringify({ ...event, prompt: 'Now add PDF export.' });
  const hook = ['hook', '--host', 'claude-code', '--fresh-start', settings];
  const { reason } = JSON.parse(run(hook, { input, env: { ...env, CLAUDE_CODE_SESSION_ATTENDED: '1' } }));
  console.log(
    `\nThe next morning, in yesterday's conversation:\n> Now add PDF export.\n${reason.replace(/\n.*$/, '')}`,
  );
}

try {
  for (const folder of [cwd, join(transcriptOf(1), '..')]) mkdirSync(folder, { recursive: true });
  for (let day = DAYS; day >= 1; day--) writeDay(day);
  console.log(
    'Claude Code as it comes, in a scratch home folder, with a generated month of use. Savings are simulated.',
  );
  show();
  show('tune', '--yes');
  showOffer();
  show('handoff', '--limit', '2000');
} finally {
  rmSync(root, { recursive: true, force: true });
}
