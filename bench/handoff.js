// How much of what the next task needs does a hand-off hold? One is made before each prompt into a large context, but not in a subagent.
// Usage: node bench/handoff.js [--speed] FOLDER...   Each folder is one project's, as bench/handoff-data.js writes it.
// Prompts and files are read from the transcripts here, apart from tare's readers, so that they can judge those.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'rolldown';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const LARGE_CONTEXT = 80_000;
const NOT_TYPED = /^(?:<|\[Request interrupted|Implement the following plan|# AGENTS\.md|Operation stopped|Warning: )/;
const blocksOf = (content) => (typeof content === 'string' ? [{ text: content }] : (content ?? []));

/** What one line of either host holds: a typed prompt, the files that it uses, or the size of the context. */
function factsOf({ type, message, payload, isMeta, isCompactSummary, isSidechain, cwd }, folder) {
  const whole = (path) => posix.resolve(cwd ?? folder ?? '/', path);
  if (isSidechain) return {};
  if ((type === 'user' && !isMeta && !isCompactSummary) || payload?.role === 'user') {
    const blocks = blocksOf((message ?? payload).content);
    const texts = blocks.some((block) => block.type === 'tool_result') ? [] : blocks.map(({ text }) => text?.trim());
    return { prompt: texts.find((text) => text && !NOT_TYPED.test(text)) };
  }
  if (type === 'assistant') {
    const { input_tokens = 0, cache_read_input_tokens = 0, cache_creation_input_tokens = 0 } = message.usage ?? {};
    const files = blocksOf(message.content).flatMap(({ input }) => input?.file_path ?? []);
    return { context: input_tokens + cache_read_input_tokens + cache_creation_input_tokens, files: files.map(whole) };
  }
  if (payload?.type === 'token_count') return { context: payload.info?.last_token_usage?.input_tokens };
  if (!/_call$/.test(payload?.type ?? '')) return {};
  const call = `${payload.input ?? payload.arguments}`;
  const workdir = /workdir"?: ?"([^"]+)/.exec(call)?.[1] ?? '.';
  const named = call.matchAll(/\*\*\* (?:Add|Update) File: ([^\n\\]+)|\b(?:cat|nl -ba|sed -n \S+) ([\w./-]+\.\w+)/g);
  return { files: Array.from(named, ([, patched, read]) => whole(posix.resolve(whole(workdir), patched ?? read))) };
}

/** A transcript's lines, and its tasks: each prompt with the context that it was sent into and the files used for it. */
export function tasksOf(path) {
  const lines = readFileSync(path, 'utf8').split('\n');
  const tasks = [{ line: 0, files: [] }];
  let context = 0;
  let project;
  let answeredAt;
  for (const [line, text] of lines.entries()) {
    let record;
    try {
      record = JSON.parse(text);
    } catch {
      continue;
    }
    project ??= record.cwd ?? record.payload?.cwd;
    const facts = factsOf(record, project);
    const at = Date.parse(record.timestamp);
    if (facts.prompt) tasks.push({ line, prompt: facts.prompt, context, at, pause: at - answeredAt, files: [] });
    if (facts.context) [context, answeredAt] = [facts.context, at];
    tasks.at(-1).files.push(...(facts.files ?? []));
  }
  return { lines, tasks, project };
}

/** The paths that a list such as `a, src/{b,lib/{c,d}}` stands for. */
function expanded(list) {
  const paths = [];
  const folders = [''];
  for (const [, name, sign] of list.matchAll(/([^{},]*)([{},]|$)/g)) {
    if (sign === '{') folders.push(folders.at(-1) + name.trim());
    else if (name) paths.push(folders.at(-1) + name.trim());
    if (sign === '}') folders.pop();
  }
  return paths;
}

/** By its path from the project's folder, alone or in braces. */
function isNamed(text, file, project) {
  const path = file.startsWith(`${project}/`) ? file.slice(project.length + 1) : file;
  const lists = Array.from(text.matchAll(/^(?:Edited|Read or tried): (.*)/gm), ([, list]) => list);
  return text.includes(path) || lists.flatMap(expanded).includes(path);
}

async function loadTare() {
  const dir = join(ROOT, 'node_modules/.cache/handoff-bench');
  const input = ['history', 'handoff', 'activity'].map((name) => join(ROOT, `src/features/handoff/${name}.ts`));
  await build({ input, platform: 'node', external: /^[^./]/, output: { dir }, logLevel: 'silent' });
  const load = (file) => import(pathToFileURL(join(dir, `${basename(file, '.ts')}.js`)));
  return Object.assign({}, ...(await Promise.all(input.map(load))));
}

export const transcriptsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => ({ path: join(folder, name), host: name.startsWith('codex') ? 'codex' : 'claude-code' }));

async function measure(folder, tare, scratch) {
  const sum = { points: 0, needed: 0, named: 0, prompts: 0, whole: 0, allWhole: 0, answers: 0, busy: 0, length: 0 };
  for (const { path, host } of transcriptsIn(folder)) {
    const { lines, tasks, project } = tasksOf(path);
    if (lines[0].includes('"source":{"subagent"')) continue;
    const transcript = join(scratch, 'so-far.jsonl');
    writeFileSync(transcript, '');
    for (const [i, task] of tasks.entries()) {
      if (i > 0) appendFileSync(transcript, `${lines.slice(tasks[i - 1].line, task.line).join('\n')}\n`);
      if (!(task.context > LARGE_CONTEXT)) continue;
      const history = await tare.readHistory(
        { host, session: basename(path, '.jsonl'), transcript },
        { HOME: scratch },
      );
      const text = tare.handoffText(history, { now: task.at });
      const known = new Set(tasks.slice(0, i).flatMap(({ files }) => files));
      const needed = [...new Set(task.files)].filter((file) => known.has(file));
      const prompts = tasks.slice(1, i).map(({ prompt }) => prompt);
      const missed = prompts.filter((prompt) => !text.includes(prompt));
      const answer = history.messages.findLast(({ kind, undone }) => kind === 'answer' && !undone);
      sum.points++;
      sum.needed += needed.length;
      sum.named += needed.filter((file) => isNamed(text, file, project)).length;
      sum.prompts += prompts.length;
      sum.whole += prompts.length - missed.length;
      sum.allWhole += missed.length === 0;
      sum.answers += text.includes(answer?.text.trim() ?? '');
      sum.busy += tare.hasWorkInFlight(history, task.at);
      sum.length += text.length;
    }
  }
  return sum;
}

function row(name, { points, needed, named, prompts, whole, allWhole, answers, busy, length }) {
  const share = (part, all) => `${((100 * part) / all).toFixed(1)}%`;
  return {
    project: name,
    points,
    'files named': `${share(named, needed)} of ${needed}`,
    'prompts whole': `${share(whole, prompts)} of ${prompts}`,
    'all whole': share(allWhole, points),
    'answer whole': share(answers, points),
    'work in flight': share(busy, points),
    characters: Math.round(length / points),
  };
}

/** Real conversations of one host, end to end as one of 20 MB. Each command is timed five times, in turn. */
function timeCommands(folders, host, scratch) {
  let text = '';
  for (const { path } of folders.flatMap(transcriptsIn).filter((transcript) => transcript.host === host)) {
    if (text.length < 20e6) text += `${readFileSync(path, 'utf8')}\n`;
  }
  if (text.length < 20e6) return [];
  const home = join(scratch, host);
  const folder = join(home, host === 'codex' ? '.codex/sessions' : '.claude/projects/p');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'large.jsonl'),
    text.slice(0, 20e6).replace(/"cwd":"[^"]*"/g, `"cwd":${JSON.stringify(home)}`),
  );
  const tare = join(ROOT, 'dist/tare.js');
  const commands = {
    'node -e 0': ['-e', '0'],
    handoff: [tare, 'handoff'],
    recall: [tare, 'recall', 'failing test timeout'],
  };
  const best = { host };
  for (let round = 0; round < 5; round++) {
    for (const [name, args] of Object.entries(commands)) {
      const start = performance.now();
      const { status, stderr } = spawnSync(process.execPath, args, { cwd: home, env: { HOME: home } });
      if (status !== 0) throw new Error(String(stderr));
      best[`${name}, ms`] = Math.min(best[`${name}, ms`] ?? Infinity, Math.round(performance.now() - start));
    }
  }
  return best;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const folders = process.argv.slice(2).filter((word) => !word.startsWith('--'));
  const scratch = mkdtempSync(join(tmpdir(), 'tare-bench-'));
  try {
    const tare = await loadTare();
    const rows = [];
    const total = {};
    for (const folder of process.argv.includes('--speed') ? [] : folders) {
      const sum = await measure(folder, tare, scratch);
      rows.push(row(basename(folder), sum));
      for (const [key, value] of Object.entries(sum)) total[key] = (total[key] ?? 0) + value;
    }
    if (rows.length > 0) console.table([...rows, row('all', total)]);
    else console.table(['claude-code', 'codex'].flatMap((host) => timeCommands(folders, host, scratch)));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
