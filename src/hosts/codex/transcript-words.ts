// Codex sends much in the user's role that no person typed. Newer versions say what each block of a message is.
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import { answerTo, type Call, type Entry, type Note, note } from '../transcripts/conversation.ts';
import { stringOf, stringsOf, wordOf } from '../transcripts/fields.ts';
import { parseRecord } from '../transcripts/records.ts';

export const SKILL_TEXT = /^<skill>\s*<name>([^<]+)/;

/** The host's own text is one element from end to end, and has a name such as `turn_aborted`. A person's may be HTML. */
const HOSTS_OWN =
  /^\s*<([a-z]+[_ ]\w+|skill|tools)\b[\s\S]*<\/\1[^>]*>\s*$|^<\/?image\b[^>]*>$|^# AGENTS\.md instructions|^Warning: (?:apply_patch was|The maximum number|Your account)/;
/** An editor or the desktop app puts what is open, selected or attached before this line. */
const REQUEST_HEADING = /^## My request(?: for Codex)?:\n/m;

/** A message's texts, each with the kind that the host recorded for it, such as `user.text`. */
function blocksOf({
  content,
  internal_chat_message_metadata_passthrough: about,
}: JsonObject): { text: string; kind?: string }[] {
  const kinds = stringsOf(asObject(about).content_item_kinds).map((kind) => (kind === 'unknown' ? undefined : kind));
  const blocks = typeof content === 'string' ? [{ text: content }] : asObjects(content);
  return blocks.flatMap(({ text }, i) => (stringOf(text) ? { text: wordOf(text), kind: kinds[i] } : []));
}

function noteOf(text: string, kind: string | undefined): Note | undefined {
  const skill = SKILL_TEXT.exec(text)?.[1];
  if (skill) return note('skill', text, skill);
  if (text.startsWith('<subagent_notification>'))
    return note('report', text, /"completed":"(.{1,200})/.exec(text)?.[1] ?? 'a subagent');
  if (text.startsWith('<user_action>')) return note('report', text, 'a review');
  if (text.startsWith('PLEASE IMPLEMENT THIS PLAN:')) return note('plan', text);
  const isHosts = kind === undefined ? HOSTS_OWN.test(text) : kind !== 'user.text' || /^<\/?image\b[^>]*>$/.test(text);
  return isHosts ? note('other', text) : undefined;
}

export function entriesOfUser(message: JsonObject): Entry[] {
  const notes: Entry[] = [];
  const typed: string[] = [];
  for (const { text, kind } of blocksOf(message)) {
    const hosts = noteOf(text, kind);
    const heading = !hosts && /^\s*# /.test(text) ? REQUEST_HEADING.exec(text) : null;
    if (heading) notes.push(note('report', text.slice(0, heading.index), 'what came with a prompt'));
    if (hosts) notes.push(hosts);
    else typed.push(text.slice(heading ? heading.index + heading[0].length : 0).trimEnd());
  }
  const attachments = asObjects(message.content).filter(({ type }) => type === 'input_image').length;
  return typed.length > 0 || attachments > 0
    ? [...notes, { kind: 'person', text: typed.join('\n'), attachments }]
    : notes;
}

/** What hooks added. The rest in the developer's role is the host's prompt, which every conversation gets anew. */
export const entriesOfDeveloper = (message: JsonObject): Entry[] =>
  blocksOf(message).flatMap(({ text, kind }) =>
    (kind === undefined ? !HOSTS_OWN.test(text) : kind.startsWith('hooks.')) ? note('injected', text) : [],
  );

export function answersTo({ args, result = '' }: Call): Entry[] {
  const answers = asObject(parseRecord(result)?.answers);
  return asObjects(args.questions).flatMap(({ id, question }) => {
    const said = stringsOf(asObject(answers[wordOf(id)]).answers).map((one) => one.replace(/^user_note: /, ''));
    return answerTo(question, said.join('\n'));
  });
}
