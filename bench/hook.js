// Times `tare hook` beside an empty Node process, turn about, and prints the ratios of their medians.
// Usage, after `npm run build`: node bench/hook.js [ROUNDS]. Exits 1 where an event that no rule concerns is over twice.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const LIMIT = 2;
const TARE = fileURLToPath(new URL('../dist/tare.js', import.meta.url));
const SKILL = fileURLToPath(new URL('../examples/refund/skill', import.meta.url));

const rounds = Number(process.argv[2] ?? 41);
if (!(rounds >= 1)) {
  console.error('Usage: node bench/hook.js [ROUNDS]');
  process.exit(2);
}

const dir = fs.mkdtempSync(join(tmpdir(), 'tare-bench-hook-'));
const config = join(dir, 'tare.yaml');
const steps = [
  { id: 'verify', until: 'shop.get_order' },
  { id: 'pay', tools: ['shop.refund'], until: 'shop.refund' },
];
const tools = { 'shop.refund': { effect: 'irreversible', require: 'args.amount <= 500' } };
fs.writeFileSync(config, JSON.stringify({ tools, flows: { refund: { skill: SKILL, steps } } }));

function timed(args, input) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { input, env: { HOME: dir }, encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  return { ms: performance.now() - started, stdout };
}

/** `expected` is a part of the answer, so that a hook which fails fast is not taken for a fast one. */
const hook =
  (session_id, hook_event_name, fields, expected, flags = ['--config', config]) =>
  () => {
    const input = JSON.stringify({ session_id, cwd: dir, hook_event_name, tool_input: {}, ...fields });
    const { ms, stdout } = timed([TARE, 'hook', '--host', 'claude-code', ...flags], input);
    if (expected ? !stdout.includes(expected) : stdout !== '') throw new Error(`unexpected answer: ${stdout}`);
    return ms;
  };

const shell = { tool_name: 'Bash', tool_input: { command: 'npm test 2>&1 | tail -20' }, tool_response: 'ok' };
const UNCONCERNED = {
  'before a Read': hook('idle', 'PreToolUse', { tool_name: 'Read', tool_input: { file_path: 'a.md' } }),
  'before a shell command, in mid-flow': hook('busy', 'PreToolUse', shell),
  'after a shell command, in mid-flow': hook('busy', 'PostToolUse', shell),
};

/** 20 MB of reads, which end in a warm context below the thresholds. */
function longTranscript() {
  const line = (type, message) =>
    `${JSON.stringify({ type, sessionId: 'long', cwd: dir, timestamp: new Date(), message })}\n`;
  const answer = (id, block) =>
    line('assistant', { id, model: 'claude-sonnet-4-6', usage: { input_tokens: 90_000 }, content: [block] });
  const reads = Array.from({ length: 2500 }, (_, n) => [
    answer(`m${n}`, { type: 'tool_use', id: `t${n}`, name: 'Read', input: { file_path: `shelf-${n}.txt` } }),
    line('user', { content: [{ type: 'tool_result', tool_use_id: `t${n}`, content: 'Jars. '.repeat(1300) }] }),
  ]);
  const path = join(dir, 'long.jsonl');
  fs.writeFileSync(
    path,
    [line('user', { content: 'Count.' }), ...reads.flat(), answer('end', { type: 'text', text: 'Done.' })].join(''),
  );
  return path;
}

const prompt = { prompt: 'Go on.', transcript_path: longTranscript() };
const freshStart = ['--fresh-start', 'mode=ask,coldAbove=100k,above=200k'];
const CASES = {
  'an empty Node process': () => timed(['-e', '0']).ms,
  ...UNCONCERNED,
  'a prompt with no offer, after 20 MB': hook('long', 'UserPromptSubmit', prompt, '', freshStart),
  'a gated call, refused': hook('busy', 'PreToolUse', { tool_name: 'mcp__shop__refund' }, 'belongs to step'),
  "the person's words, from 20 MB": hook(
    'long',
    'SessionStart',
    { ...prompt, source: 'compact' },
    'Count.',
    freshStart,
  ),
  'a step, after a compaction': hook('busy', 'SessionStart', { source: 'compact' }, 'Verify the order'),
};

try {
  hook('busy', 'UserPromptSubmit', { prompt: '/refund' }, 'Verify the order')();
  const times = Array.from({ length: rounds }, () => Object.values(CASES).map((run) => run()));
  const medians = Object.keys(CASES).map((_, i) => times.map((round) => round[i]).sort((a, b) => a - b)[rounds >> 1]);
  for (const [i, name] of Object.keys(CASES).entries()) {
    const ratio = medians[i] / medians[0];
    console.log(`${name.padEnd(38)}${medians[i].toFixed(0).padStart(5)} ms${ratio.toFixed(2).padStart(7)} times`);
    if (name in UNCONCERNED && ratio > LIMIT) process.exitCode = 1;
  }
} finally {
  fs.rmSync(dir, { recursive: true, force: true });
}
