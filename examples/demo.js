// `npm start`: the bill of Claude Code as it comes, `tare tune`, and the fresh start that it installs.
// It works in a scratch home folder with a generated month of history, so it reads and changes nothing of yours.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generatedMonth, TARE } from './generated-month.js';

const { cwd, home, env: scratchEnv, transcriptOf } = generatedMonth();
// On this PATH `tune` finds no installed host to ask.
const env = { ...scratchEnv, PATH: home };

const run = (args, options) =>
  execFileSync(process.execPath, [TARE, ...args], { cwd, env, encoding: 'utf8', ...options });

function show(...args) {
  console.log(`\n$ tare ${args.join(' ')}`.trimEnd());
  run(args, { stdio: ['ignore', 'inherit', 'inherit'] });
}

/** The checklist and the diff take two screens, so only the outcome is shown. */
function showTune() {
  const outcome = run(['tune', '--yes']).trim().split('\n\n').slice(-2);
  console.log(`\n$ tare tune --yes\n...\n${outcome.join('\n')}`);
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

console.log('Claude Code as it comes, in a scratch home folder, with a generated month of use. Savings are simulated.');
show();
showTune();
showOffer();
show('handoff', '--limit', '2000');
console.log(`
This month is generated, and saves more than real ones. On 557 real conversations, fresh starts
save 16% of the whole bill in simulation. No real model's task success was measured.
docs/fresh-start.md has the method, and docs/tutorial.md takes you through your own bill.`);
