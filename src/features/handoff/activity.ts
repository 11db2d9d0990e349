// What the agent did, told from the shape of its calls. Hosts name their tools differently, and shape them alike.

import { posix } from 'node:path';
import { asObject, asObjects } from '../../core/json.ts';
import type { Call, Todo, ToolUse } from '../../hosts/transcripts/conversation.ts';
import { stringOf, stringsOf } from '../../hosts/transcripts/fields.ts';
import type { History, Message } from './history.ts';
import { tagOf } from './marker.ts';
import { filesInCommand } from './shell-files.ts';

export type CallMessage = Call & { pointer: string };

export const callsIn = (messages: readonly Message[]): CallMessage[] =>
  messages.filter((message) => message.kind === 'call');

const usesOf = (call: Call): ToolUse[] => (call.inner?.length ? call.inner : [call]);

const WRITES = /edit|write|replace|patch|create|insert|append|delete|move/i;
const READS = /read|view|cat|open|get_file/i;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

function commandOf({ tool, args }: ToolUse): string | undefined {
  const words = stringsOf([args.command ?? args.cmd].flat());
  if (words.length === 0 || !/sh(?:ell)?(?:$|_)|exec|command|terminal|monitor/i.test(tool)) return undefined;
  return /^-l?c$/.test(words[1] ?? '') ? words.slice(2).join(' ') : words.join(' ');
}

export const commandsOf = (call: Call): string[] => usesOf(call).flatMap((use) => commandOf(use) ?? []);

const RUNS_RECALL =
  /^(?:cd [^&]*&& )?(?:(?:\S*|'[^']*)(?:node|npx)\S* )?(?:\S*|'[^']*|"[^"]*)tare[\w.]*['"]? (?:recall|handoff)\b[^&;\n]*$/;

/** Whether a call did nothing but recall. */
export function recalls(call: Call): boolean {
  const commands = commandsOf(call);
  if (commands.length === 0) return /(?:^|[._])recall$/.test(call.tool);
  return commands.every((command) => command.length < 1000 && RUNS_RECALL.test(command));
}

interface FileUse {
  path: string;
  isEdit: boolean;
}

function filesOfUse(use: ToolUse): FileUse[] {
  const { tool, args } = use;
  const command = commandOf(use);
  const patch = stringOf(args.patchText ?? args.patch ?? args.input) ?? command;
  if (patch?.includes('*** Begin Patch'))
    return Array.from(patch.matchAll(PATCHED_FILE), ([, path = '']) => ({ path: path.trim(), isEdit: true }));
  if (command) return filesInCommand(command);
  // One tool may both show and change files, and is told which by its `command`.
  const isEdit = WRITES.test(tool) && args.command !== 'view';
  const named = args.file_path ?? args.filePath ?? args.absolute_path ?? args.notebook_path;
  const paths = stringsOf(
    [named ?? (isEdit || READS.test(tool) || args.command === 'view' ? (args.path ?? args.paths) : [])].flat(),
  );
  if (paths.length > 0) return paths.map((path) => ({ path, isEdit }));
  const searched = /grep/i.test(tool) ? stringOf(args.path) : undefined;
  return searched && /\w\.\w{1,8}$/.test(searched) ? [{ path: searched, isEdit: false }] : [];
}

const withSlashes = (path: string) => path.replaceAll('\\', '/');
const isAbsolute = (path: string) => /^(?:[/~]|[A-Za-z]:\/)/.test(path);
const under = (folder: string, path: string) => (isAbsolute(path) ? posix.normalize(path) : posix.join(folder, path));

/** The files that a call read or changed, by their whole paths where its folder is known. */
export function filesOf(call: Call, project = ''): FileUse[] {
  return usesOf(call).flatMap((use) => {
    const folder = under(
      withSlashes(call.folder ?? project),
      withSlashes(stringOf(use.args.workdir ?? use.args.dir_path) ?? '.'),
    );
    return filesOfUse(use).map(({ path, isEdit }) => ({ path: under(folder, withSlashes(path)), isEdit }));
  });
}

const SCRATCH = /^(?:\/private)?\/(?:tmp|var\/folders)\//;

/** The files of a history, the last used first and scratch files last. Those in the project are given from its folder. */
export function filesUsed({ messages, project }: History): { edited: string[]; read: string[] } {
  const root = project === undefined ? undefined : `${withSlashes(project).replace(/\/$/, '')}/`;
  const home = /^\/(?:(?:home|Users)\/[^/]+|root)\//.exec(root ?? '')?.[0];
  const isEdited = new Map<string, boolean>();
  for (const call of callsIn(messages).reverse()) {
    for (const { path, isEdit } of filesOf(call, project)) {
      const whole = home ? path.replace(/^~\//, home) : path;
      const shown = root && whole.startsWith(root) ? whole.slice(root.length) : path;
      // A command may well change a file and then fail.
      const tookEffect = call.outcome === 'ok' || (call.outcome !== 'denied' && commandsOf(call).length > 0);
      isEdited.set(shown, isEdited.get(shown) || (isEdit && tookEffect));
    }
  }
  const paths = [...isEdited.keys()].sort((a, b) => Number(SCRATCH.test(a)) - Number(SCRATCH.test(b)));
  return { edited: paths.filter((path) => isEdited.get(path)), read: paths.filter((path) => !isEdited.get(path)) };
}

function todosOf({ tool, args, todos, outcome }: Call): Todo[] | undefined {
  const list = /todo|plan/i.test(tool) && outcome === 'ok' ? (args.todos ?? args.plan) : undefined;
  if (!Array.isArray(list)) return todos;
  return asObjects(list).map(({ content, step, description, title, status }) => ({
    text: stringOf(content ?? step ?? description ?? title) ?? '',
    status: stringOf(status) ?? 'pending',
  }));
}

/** What is still open on the latest list of to-dos. */
export function openTodos(messages: readonly Message[]): { open: Todo[]; promptsSince: number } {
  const place = messages.findLastIndex((message) => message.kind === 'call' && todosOf(message));
  const latest = messages[place];
  const list = (latest?.kind === 'call' && todosOf(latest)) || [];
  return {
    open: list.filter(({ status }) => !/^(?:completed|done|cancelled|deleted)$/.test(status)),
    promptsSince: messages.slice(place + 1).filter((message) => message.kind === 'person' && !message.reply).length,
  };
}

const PRINTS_SKILL = /\b(?:cat|bat|sed|nl|head|type|Get-Content)\b[^|;&\n]{0,500}\/SKILL\.md/;

/** The name of the skill that a call loaded. A search in its file, or a diff of it, does not show its text. */
export function skillOf(call: Call): string | undefined {
  if (/(?:^|[._])skill$/i.test(call.tool)) return stringOf(call.args.skill ?? call.args.name ?? call.args.command);
  const commands = commandsOf(call);
  const isPrinted = commands.length > 0 ? commands.some((ran) => PRINTS_SKILL.test(ran)) : !/grep/i.test(call.tool);
  if (!isPrinted) return undefined;
  const read = filesOf(call).find(({ path, isEdit }) => !isEdit && path.endsWith('/SKILL.md'));
  return read && posix.basename(posix.dirname(read.path));
}

/** What a call is about, in the caller's own words where it gave any. */
export function subjectOf(call: Call): string {
  const { description, task_name, query, pattern, url, prompt, message, questions } = call.args;
  const [command] = commandsOf(call);
  const said = stringOf(
    description ??
      task_name ??
      query ??
      pattern ??
      url ??
      prompt ??
      message ??
      asObject(asObjects(questions)[0]).question,
  );
  return command ?? filesOf(call)[0]?.path ?? said ?? '';
}

export const startsSubagent = ({ tool, args }: Call): boolean =>
  /^(?:task|agent|workflow|(?:spawn|invoke|sub)_?agent)$/i.test(tool) || args.subagent_type !== undefined;

/** A transcript does not show that its host has quit, and jobs end with their host. */
const LONGEST_JOB_MS = 12 * 3_600_000;

/** The calls of this conversation whose background job has not reported its end. */
export function runningJobs({ messages, session }: History, now = Date.now()): CallMessage[] {
  const own = `${tagOf(session)}:`;
  return callsIn(messages).filter(
    ({ job, pointer }) => job?.isRunning && now - job.startedAt < LONGEST_JOB_MS && pointer.startsWith(own),
  );
}

/** Such a job is meant to run for good, and nobody waits for its end. */
const SERVES =
  /\b(?:(?:npm|pnpm|yarn|bun)\b[^&;|\n]{0,60} (?:dev|start|serve|watch)\b|(?:next|vite|astro) dev\b|runserver|http\.server|uvicorn|ngrok|cloudflared|port-forward)/;

/** Whether a background job other than a server, or a subagent, still runs, or the last call has no result yet. */
export function hasWorkInFlight(history: History, now = Date.now()): boolean {
  const last = history.messages.findLast(({ kind }) => kind !== 'note');
  if (last?.kind === 'call' && last.result === undefined) return true;
  return runningJobs(history, now).some((call) => !commandsOf(call).some((command) => SERVES.test(command)));
}

/** The prompt that the agent was working on when the history was cut. */
export function runningPrompt({ messages }: History): string | undefined {
  const spoken = messages.filter(({ kind, undone }) => !undone && kind !== 'note' && kind !== 'handoff');
  if (spoken.at(-1)?.kind === 'answer') return undefined;
  const prompt = spoken.findLast((message) => message.kind === 'person' && !message.reply);
  return prompt?.kind === 'person' ? prompt.text : undefined;
}
