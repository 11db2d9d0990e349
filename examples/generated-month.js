// A scratch home folder and project, with a generated month of Claude Code's history, for the demo and the tutorial.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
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

function callOf(turn, cwd) {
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
function conversationOf(day, cwd) {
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
        answer({ type: 'tool_use', id, ...callOf(task + turn, cwd) }) +
        line('user', { role: 'user', content: [result] })
      );
    });
    return [asked, ...turns];
  });
  return lines.join('');
}

/** The folders are removed when this process ends. `env` holds nothing that leads to your own settings, and no PATH. */
export function generatedMonth() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tare-demo-')));
  process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  const [cwd, home] = [join(root, 'project'), join(root, 'home')];
  const transcripts = join(home, '.claude', 'projects', 'demo');
  const transcriptOf = (day) => join(transcripts, `day-${day}.jsonl`);
  for (const folder of [cwd, transcripts]) mkdirSync(folder, { recursive: true });
  for (let day = DAYS; day >= 1; day--) writeFileSync(transcriptOf(day), conversationOf(day, cwd));
  const { SystemRoot, NO_COLOR, TERM } = process.env;
  const env = { SystemRoot, NO_COLOR, TERM, HOME: home, USERPROFILE: home, TARE_SYSTEM_ROOT: home };
  return { cwd, home, env, transcriptOf };
}
