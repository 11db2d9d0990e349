// Claude Code sends much in the user's role that no person typed, and some of what a person typed as a tool's result.
import type { JsonObject } from '../../core/json.ts';
import type { Call, Entry, Note, Words } from '../transcripts/conversation.ts';
import { objectOf, objectsOf, stringOf, textsOf } from '../transcripts/fields.ts';

export const SKILL_TEXT = /^Base directory for this skill: (.*)/;
export const NOT_A_PROMPT = /^(?:<(?:local-command-|bash-|task-notification|system-reminder)|\[Request interrupted)/;

/** More that the host writes, which may start a task of its own. */
const HOSTS_OWN =
  /^(?:<(?:ide_|user-prompt-submit-hook|teammate-message|cross-session-message|agent-message|channel |tick>|session-start-hook|new-diagnostics|user-memory-input)|\w+ hook (?:feedback|blocking error|additional context)|Caveat: The messages below|Unknown (?:skill|slash command): |\[Image(?::| source:) |Another Claude session sent)/;
const REPORT = /^<(?:task-notification|bash-notification|agent-notification|teammate-message)/;
const SUMMARY = /^This session is being continued from a previous conversation/;
const APPROVED_PLAN = /^Implement the following plan:\n/;
/** The host's own commands, which ask nothing of the agent. */
const HOUSEKEEPING =
  /^\/(?:clear|exit|quit|compact|model|effort|fast|context|cost|usage|status|config|resume|login|logout|mcp|plugins?|reload-plugins|permissions|hooks|help|ide|rename|export|copy|tasks|agents|skills|doctor|theme|memory|rewind|remote-control)(?:\s|$)/;
const REFUSAL =
  /^(?:The user doesn't want to proceed with this tool use|Permission for this tool use was denied)\.[^\n]*(?:the user said|The user said):\n([\s\S]+)/;
const ADDED_TO_A_RESULT = /\n+(?:<system-reminder>|Note: The user's next message may contain)[\s\S]*/;
const LEADING_CONTEXT = /^(?:\s*<(system-reminder|ide_\w+)>[\s\S]*?<\/\1>)+\s*/;

export const tagged = (text: string, tag: string): string | undefined =>
  new RegExp(`<${tag}>([\\s\\S]*?)(?:</${tag}>|$)`).exec(text)?.[1];

/** A slash command as the user typed it. */
export function typedCommand(text: string): string {
  const name = text.startsWith('<command-') ? tagged(text, 'command-name') : undefined;
  return name ? `${name} ${tagged(text, 'command-args') ?? ''}`.trim() : text;
}

/** What came before a text in the user's role. */
interface Before {
  previous?: Entry;
  /** The call that loaded it. */
  loader?: Call;
}

function noteOf(text: string, record: JsonObject, { previous, loader }: Before): Note | undefined {
  const note = (topic: Note['topic'], name?: string): Note => ({ kind: 'note', topic, name, text });
  const origin = stringOf(objectOf(record.origin).kind);
  const skill = SKILL_TEXT.exec(text)?.[1]?.split(/[\\/]/).at(-1);
  if (record.isCompactSummary || SUMMARY.test(text)) return note('summary');
  if (REPORT.test(text)) return note('report', tagged(text, 'summary'));
  if (skill || loader) return note('skill', skill ?? stringOf(loader?.args.skill) ?? loader?.tool);
  if (record.planContent || APPROVED_PLAN.test(text)) return note('plan');
  if (NOT_A_PROMPT.test(text) || HOSTS_OWN.test(text)) return note('other');
  if (origin === 'plugin') return note('injected');
  if (origin !== undefined && origin !== 'human') return note('other');
  if (!record.isMeta) return undefined;
  const command = previous?.kind === 'person' ? /^\/\S+/.exec(previous.text)?.[0] : undefined;
  return command ? note('command', command) : note('injected');
}

/** The entries for the text of a message in the user's role. `record` is the line that holds it. */
export function entriesOfText(content: unknown, record: JsonObject, before: Before = {}): Entry[] {
  const entries: Entry[] = [];
  const typed: string[] = [];
  for (const block of textsOf(content)) {
    const context = record.isMeta ? '' : (LEADING_CONTEXT.exec(block)?.[0] ?? '');
    for (const text of [context, block.slice(context.length)].filter((part) => part.trim())) {
      const note = noteOf(text.trimStart(), record, before);
      const isHousekeeping = text.startsWith('<command-') && HOUSEKEEPING.test(typedCommand(text));
      if (note) entries.push(note);
      else if (!isHousekeeping) typed.push(typedCommand(text));
    }
  }
  const attachments = objectsOf(content).filter(({ type }) => type === 'image' || type === 'document').length;
  const isTyped = typed.length > 0 || (attachments > 0 && entries.length === 0 && !record.isMeta);
  return isTyped ? [...entries, { kind: 'person', text: typed.join('\n'), attachments }] : entries;
}

/** What the person said in refusing a call. A server could write the same sentence, so its tools need the host's mark. */
export function refusalIn({ tool, result = '' }: Call, record: JsonObject): Words[] {
  const isServers = tool.includes('.') && record.toolDenialKind === undefined;
  const said = isServers ? undefined : REFUSAL.exec(result)?.[1]?.replace(ADDED_TO_A_RESULT, '');
  return said ? [{ kind: 'person', text: said, reply: { to: 'call', about: tool } }] : [];
}

/** The person's answers to the agent's questions, with the notes that they added. */
export function answersIn(result: string, { answers, annotations }: JsonObject): Words[] {
  const inProse = () =>
    Array.from(result.matchAll(/"([^"]+)"="(.*?)"(?=, "|\. )/gs), ([, asked, said]) => [asked, said]);
  return (answers ? Object.entries(objectOf(answers)) : inProse()).map(([asked = '', said]) => {
    const notes = stringOf(objectOf(objectOf(annotations)[asked]).notes);
    return { kind: 'person', text: [said, notes].filter(Boolean).join('\n'), reply: { to: 'question', about: asked } };
  });
}
