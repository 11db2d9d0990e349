// Claude Code sends much in the user's role that no person typed, and some of what a person typed as a tool's result.
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import { answerTo, type Call, type Entry, type Note, type Words } from '../transcripts/conversation.ts';
import { stringOf, textsOf, wordOf } from '../transcripts/fields.ts';

export const SKILL_TEXT = /^Base directory for this skill: (.*)/;
export const NOT_A_PROMPT =
  /^(?:<(?:local-command-|bash-|task-notification|system-reminder|ide_|(?:teammate|agent|cross-session)-message|channel |tick>|[\w-]*hook)|\[Request interrupted|\w+ hook (?:feedback|blocking error|additional context)|Operation stopped by hook: |\{"task_id":|Caveat: The messages below|Unknown (?:skill|slash command): |\[Image(?::| source:) )/;
const REPORT = /^<(?:task-notification|bash-notification|agent-notification|teammate-message)/;
const SUMMARY = /^This session is being continued from a previous conversation/;
const APPROVED_PLAN = /^Implement the following plan:\n/;
/** The host's own commands, which ask nothing of the agent. Unlike a skill's, their text begins with the name. */
const HOUSEKEEPING = /^\/(?:\S+$|(?:model|effort|fast|config|resume|mcp|plugins?|rename|export|theme)\s)/;
const REFUSAL =
  /^(?:The user doesn't want to proceed with this tool use|Permission for this tool use was denied)\.[^\n]*(?:the user said|The user said):\n([\s\S]+)/;
/** The host words this refusal itself, where the person leaves its questions. Only the answers so far are theirs. */
const ABOUT_QUESTIONS =
  /^The user (?:wants to clarify these questions|has indicated they have provided enough answers)/;
const ANSWER_SO_FAR = /^- "(.*)"\n +Answer: (.*)/gm;
const ADDED_TO_A_RESULT = /\n+(?:<system-reminder>|Note: The user's next message may contain)[\s\S]*/;
const LEADING_CONTEXT = /^(?:\s*<(system-reminder|ide_\w+)>[\s\S]*?<\/\1>)+\s*/;

export const tagged = (text: string, tag: string): string | undefined =>
  new RegExp(`<${tag}>([\\s\\S]*?)(?:</${tag}>|$)`).exec(text)?.[1];

/** A slash command as the user typed it. */
export function typedCommand(text: string): string {
  const name = text.startsWith('<command-') ? tagged(text, 'command-name') : undefined;
  return name ? `${name} ${tagged(text, 'command-args') ?? ''}`.trim() : text;
}

/** Newer versions say who wrote a line. tare's mod sends nothing in the person's name but the prompt that it held back. */
export function isTyped({ origin, promptSource, rowSource }: JsonObject): boolean {
  const { kind = 'human', name, asUser } = asObject(origin);
  if (kind === 'plugin') return asUser === true && /^tare\b/.test(wordOf(name));
  return kind === 'human' && promptSource !== 'system' && rowSource !== 'hook' && rowSource !== 'harness';
}

/** What came before a text in the user's role. */
interface Before {
  previous?: Entry;
  /** The call that loaded it. */
  loader?: Call;
}

function noteOf(text: string, record: JsonObject, { previous, loader }: Before): Note | undefined {
  const note = (topic: Note['topic'], name?: string): Note => ({ kind: 'note', topic, name, text });
  const skill = SKILL_TEXT.exec(text)?.[1]?.split(/[\\/]/).at(-1);
  if (record.isCompactSummary || SUMMARY.test(text)) return note('summary');
  if (REPORT.test(text)) return note('report', tagged(text, 'summary'));
  if (skill || loader) return note('skill', skill ?? stringOf(loader?.args.skill) ?? loader?.tool);
  if (record.planContent || APPROVED_PLAN.test(text)) return note('plan');
  if (NOT_A_PROMPT.test(text)) return note('other');
  if (!record.isMeta && isTyped(record)) return undefined;
  if (record.rowSource === 'hook' || asObject(record.origin).kind === 'plugin') return note('injected');
  const command = previous?.kind === 'person' ? /^\/\S+/.exec(previous.text)?.[0] : undefined;
  return command ? note('command', command) : note('other');
}

/** The entries for the text of a message in the user's role. `record` is the line that holds it. */
export function entriesOfText(content: unknown, record: JsonObject, before: Before = {}): Entry[] {
  const entries: Entry[] = [];
  const typed: string[] = [];
  for (const block of textsOf(content)) {
    const context = record.isMeta ? '' : (LEADING_CONTEXT.exec(block)?.[0] ?? '');
    for (const text of [context, block.slice(context.length)].filter((part) => part.trim())) {
      const note = noteOf(text.trimStart(), record, before);
      const isHousekeeping = text.startsWith('<command-name>') && HOUSEKEEPING.test(typedCommand(text));
      if (note) entries.push(note);
      else if (!isHousekeeping) typed.push(typedCommand(text));
    }
  }
  const attachments = asObjects(content).filter(({ type }) => type === 'image' || type === 'document').length;
  const isPersons = typed.length > 0 || (attachments > 0 && entries.length === 0 && !record.isMeta);
  return isPersons ? [...entries, { kind: 'person', text: typed.join('\n'), attachments }] : entries;
}

/** What the person said in refusing a call. A server could write the same sentence, so its tools need the host's mark. */
export function refusalIn({ tool, result = '' }: Call, record: JsonObject): Words[] {
  const isServers = tool.includes('.') && record.toolDenialKind === undefined;
  const said = isServers ? undefined : REFUSAL.exec(result)?.[1]?.replace(ADDED_TO_A_RESULT, '');
  if (said && ABOUT_QUESTIONS.test(said))
    return Array.from(said.matchAll(ANSWER_SO_FAR), ([, asked, answer = '']) => answerTo(asked, answer)).flat();
  return said ? [{ kind: 'person', text: said, reply: { to: 'call', about: tool } }] : [];
}

/** The person's answers to the agent's questions, with the notes that they added. */
export function answersIn(result: string, { answers, annotations }: JsonObject): Words[] {
  const inProse = () =>
    Array.from(result.slice(0, 20_000).matchAll(/"([^"]+)"="(.*?)"(?=, "|\. )/gs), ([, asked, said]) => [asked, said]);
  return (answers ? Object.entries(asObject(answers)) : inProse()).flatMap(([asked = '', said]) => {
    const notes = stringOf(asObject(asObject(annotations)[asked]).notes);
    return answerTo(asked, [said, notes].filter(Boolean).join('\n'));
  });
}
