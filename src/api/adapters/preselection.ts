// A conversation's preselected tools. They only ever grow, at the end of the list.
import { sha256 } from '../../core/crypto.ts';
import { isObject } from '../../core/json.ts';
import type { Caller } from '../../core/tools.ts';
import type { Gateway, Preselection } from '../../runtime/contract.ts';

export interface ConversationPreselection {
  current(): Preselection | undefined;
  /** Takes the prompts that it has not seen, in their order. With `firstOnly`, none once it has chosen. */
  take(prompts: readonly string[], firstOnly?: boolean): Promise<void>;
}

/** The choice is a function of the catalog and the prompts, so a process that takes the history up makes the same one. */
export function openPreselection(gateway: Gateway, caller: Caller): ConversationPreselection {
  const seen = new Set<string>();
  let current: Preselection | undefined;
  let last: Promise<unknown> = Promise.resolve();

  async function takeNow(prompts: readonly string[], firstOnly = false): Promise<void> {
    for (const prompt of prompts) {
      const key = sha256(prompt);
      const earlier = current?.definitions.map(({ name }) => name) ?? [];
      if (seen.has(key) || (firstOnly && earlier.length > 0)) continue;
      const next = await gateway.preselect(caller, prompt, earlier);
      seen.add(key);
      if (next.definitions.some(({ name }) => !earlier.includes(name))) current = next;
    }
  }

  return {
    current: () => current,
    take(prompts, firstOnly) {
      const taking = last.then(() => takeNow(prompts, firstOnly));
      last = taking.catch(() => {});
      return taking;
    },
  };
}

/** What the person wrote, from messages in any API's shape. Anthropic's results are a user's blocks too, and have no `text`. */
export function promptsIn(messages: string | readonly unknown[] = []): string[] {
  if (typeof messages === 'string') return [messages];
  return messages.flatMap((message) => {
    if (!isObject(message) || message.role !== 'user') return [];
    const texts = [message.content].flat().map((part) => (isObject(part) ? part.text : part));
    // A host such as the Claude Agent SDK puts its own notes into the person's message.
    const said = texts.filter((text) => typeof text === 'string' && !text.startsWith('<system-reminder>'));
    return said.length > 0 ? said.join('\n') : [];
  });
}
