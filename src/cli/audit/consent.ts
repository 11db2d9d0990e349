import { TareError } from '../../core/errors.ts';
import type { Consent } from '../../gateway/consent.ts';
import { printable } from '../../render/terminal.ts';
import { consentTo } from '../config-access.ts';
import { show } from '../output.ts';
import { atTerminal, confirm } from '../prompt.ts';

/** Ctrl-C at a prompt ends the command, where a no only leaves something out. */
async function agrees(question: string): Promise<boolean> {
  const answer = await confirm(question);
  if (answer === undefined) throw new TareError('refused', 'cancelled.');
  return answer;
}

/** Asks at a terminal, and says no anywhere else. */
export const consentAtTerminal: Consent = {
  async servers(path, servers) {
    if (!atTerminal()) return false;
    const lines = servers.map(({ name, runs }) => `  ${printable(`${name}: ${runs}`)}`);
    show([`${printable(path)} names these servers, which may read your variables:`, ...lines]);
    return agrees('Start them to list their tools, now and until their entries change?');
  },
  probe: async (host, dir) =>
    atTerminal() && agrees(`Run ${host} once in ${printable(dir)}? It starts this project's servers and hooks.`),
  config: (config) => consentTo(config, {}),
};
