// A project and a home folder of a given size. All text is drawn, by a fixed seed, from the installed packages' READMEs.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { claudeLines, jsonLines } from '../../test/features/usage/transcripts.js';
import { inCheckout } from '../peers.js';

const DAY_MS = 86_400_000;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const SENTENCES = fs
  .readdirSync(inCheckout('node_modules'))
  .map((name) => inCheckout(`node_modules/${name}/README.md`))
  .filter((path) => fs.existsSync(path))
  .flatMap((path) => fs.readFileSync(path, 'utf8').match(/\b[A-Z][a-z]+(?: [\w,'-]+){5,30}\./g) ?? []);

let seed = 29;
function below(limit) {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % limit;
}
const prose = (sentences) => times(sentences, () => SENTENCES[below(SENTENCES.length)]).join(' ');
const word = () =>
  prose(1)
    .match(/[a-z]{4,}/g)
    ?.at(-1) ?? 'item';

function tool(i) {
  const parameters = times(2 + below(7), () => [
    word(),
    { type: below(3) ? 'string' : 'integer', description: prose(1) },
  ]);
  const inputSchema = { type: 'object', properties: Object.fromEntries(parameters) };
  return { name: `${word()}_${word()}_${i}`, description: prose(1 + below(4)), inputSchema };
}

const skill = (name, steps) =>
  [
    `---\nname: ${name}\ndescription: ${prose(2)}\n---\n\n# ${name}\n`,
    ...times(steps, (i) => `## Step ${i + 1}: ${word()}\n\n${times(4, () => prose(4)).join('\n\n')}\n`),
  ].join('\n');

/** A prompt each tenth turn, and a compaction each hundredth. */
function conversation(session, turns, calledTool) {
  const calls = [
    () => ({ tool: 'Bash', args: { command: `grep -r ${word()} src` } }),
    () => ({ tool: 'Read', args: { file_path: `src/${word()}.ts` } }),
    () => ({ server: 'saved', tool: calledTool }),
  ];
  return times(turns, (turn) => [
    ...(turn % 100 === 99 ? [{ compact: true }] : []),
    ...(turn % 10 === 0 ? [{ prompt: prose(2) }] : []),
    {
      id: `${session}-${turn}`,
      text: prose(1),
      usage: { input: 5, write: 1500, read: 20_000 + 1500 * ((turn + 1) % 100), output: 200 },
      calls: [{ id: `call-${session}-${turn}`, result: prose(1 + below(40)), ...calls[turn % 3]() }],
    },
  ]).flat();
}

export function setUp(root, size) {
  const [dir, home] = [join(root, 'project'), join(root, 'home')];
  function write(file, content) {
    const path = resolve(dir, file.replace(/^~/, home));
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
    // Only what has been there for weeks can be called unused.
    fs.utimesSync(path, new Date(), new Date(Date.now() - 40 * DAY_MS));
    return path;
  }

  const tools = times(size.tools, tool);
  const server = (...args) => ({ command: process.execPath, args: [inCheckout('bench/gateway/server.js'), ...args] });
  const servers = { p: server(), saved: server(write('../tools.json', tools)) };
  write('.mcp.json', { mcpServers: { saved: servers.saved } });
  write('../mcporter.json', { mcpServers: servers, imports: [] });
  const steps = [{ id: 'verify', until: 'p.echo' }];
  const flows = { refund: { skill: inCheckout('examples/refund/skill'), steps } };
  write('../gateway.yaml', { servers, code: true, flows, tools: { 'saved.*': { ask: true } } });

  times(size.skills, (i) => write(`.claude/skills/skill-${i}/SKILL.md`, skill(`skill-${i}`, 1 + below(8))));
  write('../long/SKILL.md', skill('long', size.steps));

  const [transcript] = times(size.conversations, (i) => {
    const [session, turns] = [`talk-${i}`, i === 0 ? size.latestTurns : size.turns];
    const start = Date.now() - (i * 25 * DAY_MS) / size.conversations - 1.2 * turns * 60_000;
    const lines = claudeLines(conversation(session, turns, tools[0].name), { session, start, cwd: dir });
    const path = write(`~/.claude/projects/${dir.replace(/\W/g, '-')}/${session}.jsonl`, jsonLines(lines));
    fs.utimesSync(path, new Date(), new Date(lines.at(-1).timestamp));
    return path;
  });

  const record = (i) => ({ arm: ['none', 'skill', 'mcp'][i % 3], task: `task-${Math.floor(i / 30)}` });
  const runs = times(size.runs, (i) => ({ ...record(i), cost: below(900) / 1000, turns: below(40), score: below(2) }));
  write('../runs.jsonl', jsonLines(runs));
  const tasks = times(size.tasks, (i) => [`task-${i}`, { prompt: prose(1), expect: ['e'] }]);
  const arms = { none: { command: ['/bin/cat'] }, other: { command: ['/bin/cat', '-u'] } };
  write('../trial.yaml', { runs: 1, arms, tasks: Object.fromEntries(tasks) });
  write('../program.js', `for (let i = 0; i < ${size.calls}; i++) await tools.p.echo({ text: 'hi' }); return 'ended';`);
  return { root, dir, home, size, tools, transcript };
}
