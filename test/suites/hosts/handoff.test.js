import { rmSync } from 'node:fs';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { finished, TARE } from '../../support/scratch.js';
import { realHost } from './harness.js';

const RULE = 'Spell it "colour" everywhere, and never touch 标签.csv.';
const FULL = { input: 900_000, output: 10 };
const SMALL_WINDOW = {
  provider: { scripted: { models: { 'local-model': { limit: { context: 128_000, output: 4000 } } } } },
};
const startHook = (command) => ({ SessionStart: [{ hooks: [{ type: 'command', command }] }] });

/** `inject` has a hook bring a hand-off. Without it, the person pastes one. */
const HOSTS = {
  'claude-code': {
    settings: { permissions: { allow: ['Bash', 'Write', 'Read'] } },
    resume: ['--continue'],
    shell: (command) => ({ name: 'Bash', args: { command } }),
    write: (path) => ({ name: 'Write', args: { file_path: path, content: 'plum\n' } }),
    inject: (host, command) => host.write('.claude/settings.json', { hooks: startHook(command) }),
  },
  codex: {
    settings: { sandbox_mode: 'danger-full-access', model_auto_compact_token_limit: 100_000 },
    args: ['--dangerously-bypass-hook-trust'],
    resumed: (prompt) => ['exec', 'resume', '--last', '--json', '--skip-git-repo-check', prompt],
    shell: (cmd) => ({ name: 'exec_command', args: { cmd, login: false } }),
    write: (path) => ({ name: 'apply_patch', args: `*** Begin Patch\n*** Add File: ${path}\n+plum\n*** End Patch\n` }),
    inject(host, command) {
      host.configure({ settings: { sandbox_mode: 'read-only' } });
      host.write('~/.codex/hooks.json', { hooks: startHook(command) });
    },
  },
  'gemini-cli': {
    args: ['--approval-mode=yolo'],
    resume: ['--resume', 'latest'],
    shell: (command) => ({ name: 'run_shell_command', args: { command } }),
    write: (path) => ({ name: 'write_file', args: { file_path: path, content: 'plum\n' } }),
    inject: (host, command) => host.configure({ settings: { hooks: startHook(command) } }),
  },
  opencode: {
    settings: SMALL_WINDOW,
    resume: ['--continue'],
    shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
    write: (filePath) => ({ name: 'write', args: { filePath, content: 'plum\n' } }),
  },
  copilot: {
    resume: ['--continue'],
    shell: (command) => ({ name: 'bash', args: { command, description: 'Work' } }),
    write: (path) => ({ name: 'create', args: { path, file_text: 'plum\n' } }),
    args: ['--allow-all-paths'],
    inject: (host, bash) =>
      host.write('~/.copilot/hooks/start.json', {
        version: 1,
        hooks: { UserPromptSubmit: [{ type: 'command', bash }] },
      }),
  },
  pi: {
    settings: { compaction: { keepRecentTokens: 100 } },
    resume: ['--continue'],
    shell: (command) => ({ name: 'bash', args: { command } }),
    write: (path) => ({ name: 'write', args: { path, content: 'plum\n' } }),
    inject: (host) =>
      host.write(
        '~/.pi/agent/extensions/start.js',
        `const { hookSpecificOutput: { additionalContext: content } } = JSON.parse(process.getBuiltinModule('fs').readFileSync(${JSON.stringify(host.path('~/start.json'))}));
        export default (pi) => pi.on('before_agent_start', () => ({ message: { customType: 'test', content, display: false } }));`,
      ),
  },
  'opencode-2': {
    settings: SMALL_WINDOW,
    resume: ['--continue'],
    shell: (command) => ({ name: 'shell', args: { command } }),
    write: (path) => ({ name: 'write', args: { path, content: 'plum\n' } }),
  },
};

const asksForSummary = ({ tools, texts }) =>
  tools.length === 0 || /summary of the conversation|^You MUST summarize/im.test(texts.slice(-2).join('\n'));

/** Gives these replies in order. A summary keeps nothing. */
const playing =
  (...replies) =>
  (request) =>
    asksForSummary(request)
      ? { text: '## Objective\n<state_snapshot>Some work.</state_snapshot>' }
      : (replies.shift() ?? { text: 'Done.' });

/** The lines of one section of a hand-off. */
const section = (text, heading) => text.split(`\n== ${heading}`)[1]?.split('\n\n==')[0].split('\n').slice(1) ?? [];
const wordsIn = (text) => section(text, "The person's words").map((line) => line.replace(/^\[\S+\] /, ''));

test.for(Object.keys(HOSTS))(
  '%s goes on from a hand-off, and recalls from before it and its compaction',
  async (key) => {
    const { settings, args = [], resume = [], resumed, shell, write, inject } = HOSTS[key];
    const host = realHost(key);
    host.configure({ settings });
    host.write('stock/plums.txt', `${'Plums and pears.\n'.repeat(300)}The cellar key is under crate 4471.\n`);
    const first = [shell('cat stock/plums.txt'), write(host.path('labels.txt')), shell('seq 3000')];
    await host.run(RULE, { args, script: playing(...first.map((call) => ({ call })), { text: 'Sorted.' }) });
    const second = playing(
      { call: shell('echo work'), usage: FULL },
      { call: shell('ls dates') },
      { text: 'Shall I add the dates?' },
    );
    const { requests } = await host.run('Print the labels.', {
      args: [...args, ...resume],
      argv: resumed?.('Print the labels.'),
      script: second,
    });
    expect(requests.some(asksForSummary)).toBe(true);

    const { text, session } = await host.json(['handoff']);
    expect(wordsIn(text)).toEqual([RULE, 'Print the labels.']);
    expect(section(text, 'Files')).toEqual(['Edited: labels.txt', 'Read or tried: stock/plums.txt']);
    expect(section(text, 'Last commands').at(-1)).toMatch(/`ls dates` failed/);
    expect(section(text, "The agent's last answer")[0]).toBe('Shall I add the dates?');

    const output = host.write('~/start.json', {
      ...(key === 'copilot' && { additionalContext: text }),
      hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: text },
    });
    inject?.(host, `cat ${output}`);
    const recalls = [`node ${TARE} recall cellar key`, `node ${TARE} recall ${/(\w{4}:\d+) `ls dates/.exec(text)[1]}`];
    const { turns } = await host.run(inject ? 'Add them.' : `${text}\nAdd them.`, {
      args,
      script: playing(...recalls.map((command) => ({ call: shell(command) })), { text: 'Added.' }),
    });
    const later = await host.json(['handoff']);
    expect(turns.at(-1).results).toEqual([
      expect.stringContaining('crate 4471'),
      expect.stringContaining('No such file'),
    ]);
    expect(later.session).not.toBe(session);
    expect(wordsIn(later.text)).toEqual([RULE, 'Print the labels.', 'Add them.']);
  },
);

test("a closed OpenCode's database is recalled from where nothing can be written", async () => {
  const host = realHost('opencode');
  await host.run(RULE);
  const database = new Database(host.path('~/.local/share/opencode/opencode.db'));
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
  for (const end of ['wal', 'shm']) rmSync(host.path(`~/.local/share/opencode/opencode.db-${end}`), { force: true });
  const readOnly = 'mount --bind -o ro "$HOME" "$HOME" && exec "$@"';
  const command = ['--mount', 'sh', '-c', readOnly, 'sh', process.execPath, TARE, 'recall', 'colour'];
  const output = await finished(host.launch('/usr/bin/unshare', command, { env: { PATH: '/usr/bin:/bin' } }));
  expect(output).toMatchObject({ stdout: expect.stringContaining(RULE), stderr: '' });
});

// Its shell needs a sandbox that this suite does not have.
test("dsh's conversation gives a hand-off, and its results are recalled", async () => {
  const host = realHost('dsh');
  host.write('plums.txt', 'The cellar key is under crate 4471.');
  await host.run(RULE, {
    script: playing({ call: { name: 'read', args: { file_path: 'plums.txt' } } }, { text: 'Sorted.' }),
  });
  const { text } = await host.json(['handoff']);
  expect([wordsIn(text), section(text, 'Files')]).toEqual([[RULE], ['Read or tried: plums.txt']]);
  expect((await host.json(['recall', 'cellar key'])).text).toContain('crate 4471');
});
