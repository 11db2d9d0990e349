import { inTerminal } from './terminal.js';

/** The arguments that open a session with a first prompt. */
const OPENING = {
  'claude-code': ['hello'],
  codex: ['hello'],
  opencode: ['--prompt', 'hello'],
  'gemini-cli': ['--prompt-interactive', 'hello'],
  copilot: ['--interactive', 'hello'],
};

/** The first request with tools of a session in a terminal. */
export async function firstInTerminal(host, { model, args = [], env } = {}) {
  if (host.id === 'claude-code') {
    host.write('~/.claude.json', {
      ...JSON.parse(host.read('~/.claude.json')),
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ['dummy-key'] },
      projects: { [host.dir]: { hasTrustDialogAccepted: true } },
    });
  }
  const link = await host.connect(({ tools }) => ({ text: tools.length > 0 ? 'Done.' : '{}' }), model);
  try {
    const terminal = await inTerminal(host, link, { args: [...args, ...OPENING[host.key]], env });
    const request = await terminal.until(() => link.requests.find(({ tools }) => tools.length > 0));
    // Once the host has quit, there is no terminal to send a key to.
    await terminal.until(() => terminal.press('C-c').catch(() => true));
    return request;
  } finally {
    await link.close();
  }
}
