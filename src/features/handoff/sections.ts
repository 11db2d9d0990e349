// The sections of a hand-off. Each fits itself into the room that it is given.

import { groupBy } from '../../core/group-by.ts';
import { filesUsed, openTodos, runningJobs, skillOf, startsSubagent, subjectOf } from './activity.ts';
import { commandLines, gitLines } from './commands.ts';
import { clip, firstThatFit, greatest, oneLine, sizeOf } from './fitting.ts';
import type { History, Message } from './history.ts';
import { asQuoted } from './marker.ts';

export interface Section {
  heading: string;
  /** The characters that would hold all of it. */
  wants: number;
  /** Its lines, in no more than `room` characters. */
  lines(room: number): string[];
}

const SHORTEST_TEXT = 120;

export function textSection(title: string, text: string, pointer: string): Section {
  const quoted = asQuoted(text.trim());
  return {
    heading: title,
    wants: quoted ? quoted.length + 1 : 0,
    lines: (room) => (room > Math.min(quoted.length, SHORTEST_TEXT) ? [clip(quoted, room - 1, pointer)] : []),
  };
}

/** `items` come the most needed first. With `latestLast`, those that fit are turned around. */
function listSection(heading: string, items: readonly string[], latestLast = false): Section {
  const lines = items.map((item) => `- ${asQuoted(item)}`);
  return {
    heading,
    wants: sizeOf(lines),
    lines: (room) => (latestLast ? firstThatFit(lines, room).reverse() : firstThatFit(lines, room)),
  };
}

const standing = ({ messages }: History) => messages.filter(({ undone }) => !undone);

/** What is longer than this is more than a remark between two calls. */
const LONG_ANSWER = 800;

/** The answers with which the agent ended a turn, its long ones and its last, the latest first. */
function finalAnswers(history: History): (Message & { text: string })[] {
  const spoken = standing(history).filter((message) => message.kind !== 'note' || message.topic === 'report');
  const last = spoken.findLast(({ kind }) => kind === 'answer');
  const isFinal = (message: Message & { text: string }, i: number) =>
    message === last || message.text.length > LONG_ANSWER || !/call|answer/.test(spoken[i + 1]?.kind ?? '');
  return spoken.flatMap((message, i) => (message.kind === 'answer' && isFinal(message, i) ? message : [])).reverse();
}

export function lastAnswer(history: History): Section {
  const [last] = finalAnswers(history);
  const messages = standing(history);
  const later = messages
    .slice(last ? messages.indexOf(last) + 1 : 0)
    .filter(({ kind }) => kind === 'call' || kind === 'person');
  const unfinished = later.length > 0 ? `; the conversation went on to ${later.at(-1)?.pointer} and stopped there` : '';
  return textSection(
    `The agent's last answer (${last?.pointer}${unfinished})`,
    history.mask(last?.text ?? ''),
    last?.pointer ?? '',
  );
}

const EARLIER_ANSWERS = 12;

/** The one before the last gets most of the room, since the last may be no more than a remark. */
export function earlierAnswers(history: History): Section {
  const answers = finalAnswers(history)
    .slice(1, 1 + EARLIER_ANSWERS)
    .map(({ pointer, text }) => ({ pointer, text: asQuoted(history.mask(text.trim())) }));
  const linesAt = (length: number) =>
    answers.map(
      ({ pointer, text }, i) => `- ${pointer}: ${clip(text, Math.max(200, Math.floor(length / 2 ** i)), pointer)}`,
    );
  return {
    heading: "The agent's earlier answers",
    wants: sizeOf(linesAt(4000)),
    lines: (room) =>
      firstThatFit(
        linesAt(greatest(Math.floor(room / 3), room, (length) => sizeOf(linesAt(length)) <= room)),
        room,
      ).reverse(),
  };
}

export function plan(history: History): Section {
  const latest = standing(history).findLast((message) => message.kind === 'note' && message.topic === 'plan');
  const text = latest?.kind === 'note' ? latest.text : '';
  return textSection(`The latest plan (${latest?.pointer})`, history.mask(text), latest?.pointer ?? '');
}

/** Agents often leave a list as it is once they are done, so the heading gives its age. */
export function todos(history: History): Section {
  const { open, promptsSince } = openTodos(standing(history));
  const age = promptsSince > 1 ? `, last updated ${promptsSince} prompts ago and perhaps done` : '';
  const items = open.map(
    ({ text, status }) =>
      `${oneLine(history.mask(text), 200)}${status === 'pending' ? '' : ` (${oneLine(status, 20)})`}`,
  );
  return listSection(`Open to-dos${age}`, items);
}

/** Each folder once, as a shell's braces have it: `src/{a.ts,lib/{b.ts,c.ts}}`. */
function factored(paths: readonly string[]): string[] {
  const firstFolder = (path: string) => /^\/?[^/]+\//.exec(path)?.[0] ?? path;
  return Array.from(groupBy(paths, firstFolder)).flatMap(([folder, inside]) => {
    if (inside.length === 1 || !folder.endsWith('/') || inside.includes(folder)) return inside;
    const below = factored(inside.map((path) => path.slice(folder.length)));
    return below.length === 1 ? `${folder}${below[0]}` : `${folder}{${below.join(',')}}`;
  });
}

const byFolder = (paths: readonly string[]) => factored(paths).join(', ');

/** It `needs` the room in which all are named by folder, and `wants` that for whole paths. */
export function files(history: History): Section & { needs: number } {
  const used = filesUsed(history);
  const [edited = [], read = []] = [used.edited, used.read].map((paths) =>
    paths.map((path) => asQuoted(oneLine(history.mask(path), 300))),
  );
  const total = edited.length + read.length;
  function linesOf(amount: number, list: (paths: readonly string[]) => string): string[] {
    // Where not all fit, two in three are edited ones.
    const reads = Math.min(read.length, Math.max(amount - edited.length, Math.floor(amount / 3)));
    return [
      ...(amount > reads ? [`Edited: ${list(edited.slice(0, amount - reads))}`] : []),
      ...(reads > 0 ? [`Read or tried: ${list(read.slice(0, reads))}`] : []),
      ...(amount < total ? [`(${total - amount} more: recall --files)`] : []),
    ];
  }
  const whole = linesOf(total, (paths) => paths.join(', '));
  const grouped = linesOf(total, byFolder);
  return {
    heading: 'Files, the last used first',
    needs: sizeOf(grouped),
    wants: sizeOf(whole),
    lines(room) {
      const all = [whole, grouped].find((lines) => sizeOf(lines) <= room);
      return (
        all ??
        firstThatFit(
          linesOf(
            greatest(0, Math.min(total, room), (amount) => sizeOf(linesOf(amount, byFolder)) <= room),
            byFolder,
          ),
          room,
        )
      );
    },
  };
}

export const commands = (history: History): Section =>
  listSection('Last commands, each with a line of its output', commandLines(history), true);

export const git = (history: History): Section => listSection('Git, as last seen', gitLines(history), true);

/** What the agent had in view and may need again. Skills and commands come first, since they say how to work. */
export function pointers(history: History, now: number): Section {
  const short = (text: string) => oneLine(history.mask(text), 70);
  const jobs = runningJobs(history, now).map(
    (call) => `${call.pointer} background job ${short(call.job?.id ?? '')}, not seen to end: ${short(subjectOf(call))}`,
  );
  const instructions = new Map<string, string>();
  const results = new Map<string, string>();
  for (const message of standing(history).reverse()) {
    const { pointer } = message;
    const skill = message.kind === 'call' && message.outcome === 'ok' ? skillOf(message) : undefined;
    const isLoaded = message.kind === 'note' && (message.topic === 'skill' || message.topic === 'command');
    const loaded = isLoaded ? `${message.topic} ${message.name}` : skill && `skill ${skill}`;
    // A plugin's skill is called with the plugin's name before its own.
    const key = loaded?.replace(/ \S+:/, ' ');
    if (key && !instructions.has(key)) instructions.set(key, `${pointer} the text of the ${short(loaded ?? '')}`);
    if (message.kind === 'note' && message.topic === 'summary' && message.text && !instructions.has('summary'))
      instructions.set('summary', `${pointer} the host's latest summary`);
    const isReport = message.kind === 'note' && message.topic === 'report';
    const isSubagent = message.kind === 'call' && startsSubagent(message) && message.outcome === 'ok' && !message.job;
    const result = isReport
      ? `report: ${short(message.name ?? message.text)}`
      : isSubagent && `a subagent's result: ${short(subjectOf(message))}`;
    if (result && !results.has(result)) results.set(result, `${pointer} ${result}`);
  }
  return listSection('To recall when needed', [
    ...jobs.slice(-5),
    ...[...instructions.values()].slice(0, 8),
    ...[...results.values()].slice(0, 12),
  ]);
}
