// The fixture server's tools. Each takes its arguments and a `call`, which core.js describes.
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPj/HwADAgH/6vAGdwAAAABJRU5ErkJggg==';
export const BIG_ID = '8123456789012345679';

export const say = (value) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});
const both = (value) => ({ ...say(value), structuredContent: value });
const [string, number, integer] = [{ type: 'string' }, { type: 'number' }, { type: 'integer' }];

/** A property whose name ends in `?` is optional. */
function tool(readOnlyHint, description, shape, run) {
  const properties = Object.fromEntries(Object.entries(shape).map(([name, schema]) => [name.replace('?', ''), schema]));
  const required = Object.keys(shape).filter((name) => !name.endsWith('?'));
  return { description, inputSchema: { type: 'object', properties, required }, annotations: { readOnlyHint }, run };
}
const read = (...rest) => tool(true, ...rest);
const write = (...rest) => tool(false, ...rest);

export const TOOLS = {
  echo: read('Repeat a text.', { text: string, 'times?': number }, ({ text, times = 1 }) => say(text.repeat(times))),
  add_note: write('Store a note.', { title: string, 'ms?': number }, async (args) => {
    if (args.ms) await sleep(args.ms);
    return say(args);
  }),
  lookup: read('Look up an order.', { order: string }, ({ order }) => both({ order, paid: true })),
  refund: write('Refund an order.', { order: string, amount: number }, () => say('refunded')),
  fail: read('Report an error.', {}, ({ text = 'no such ledger' }) => ({ ...say(text), isError: true })),
  reject: read('Answer with a protocol error.', {}, () => {
    throw Object.assign(new Error('out of order'), { code: -32050, data: { retry: false } });
  }),
  media: read('Give one block of each type.', {}, () => ({
    content: [
      { type: 'text', text: 'a dot' },
      { type: 'image', data: PNG, mimeType: 'image/png' },
      { type: 'audio', data: 'UklGRgAAAABXQVZF', mimeType: 'audio/wav' },
      { type: 'resource', resource: { uri: 'fixture://note', mimeType: 'text/plain', text: 'a note' } },
      { type: 'resource_link', uri: 'fixture://note', name: 'note' },
    ],
  })),
  big_id: read('Give a 64-bit id.', { 'id?': integer }, () => ({
    ...say('an id'),
    structuredContent: { id: `digits:${BIG_ID}` },
  })),
  rows: read('List rows of a table.', { count: number }, ({ count }) =>
    both({ rows: Array.from({ length: count }, (_, id) => ({ id, label: `row-${id}` })) }),
  ),
  slow: read('Wait, reporting progress four times.', { ms: number }, async ({ ms }, call) => {
    for (let progress = 1; progress <= 4; progress++) {
      call.progress({ progress, total: 4 });
      await sleep(ms / 4, undefined, { signal: call.signal });
    }
    return say('done');
  }),
  log: read('Send a log message at debug, info and error.', {}, (_args, call) => {
    for (const level of ['debug', 'info', 'error']) call.log(level, `a message at ${level}`);
    return say('logged');
  }),
  elicit: read('Ask the user for a name.', { 'message?': string, 'ms?': number }, async (args, call) => {
    if (args.ms) await sleep(args.ms);
    const requestedSchema = { type: 'object', properties: { name: string }, required: ['name'] };
    return say(await call.ask('elicitation/create', { message: args.message ?? 'Your name?', requestedSchema }));
  }),
  sample: read('Ask the model.', { 'text?': string }, async ({ text = 'Say hello.' }, call) => {
    const messages = [{ role: 'user', content: { type: 'text', text } }];
    return say(await call.ask('sampling/createMessage', { messages, maxTokens: 20 }));
  }),
  roots: read('Ask for the roots.', {}, async (_args, call) => say(await call.ask('roots/list', {}))),
  region: read(
    'Repeat an argument that travels in a header.',
    { region: { ...string, 'x-mcp-header': 'Region' } },
    say,
  ),
  where: read('Give the process id, folder and environment.', {}, () =>
    say({ pid: process.pid, cwd: process.cwd(), env: process.env }),
  ),
  add_tool: write('List one more tool, and announce it.', { name: string, 'description?': string }, (args, call) => {
    call.addTool({ description: 'A tool added later.', ...args, inputSchema: { type: 'object' } });
    return say('added');
  }),
  touch: write('Announce that a resource has changed.', { uri: string }, ({ uri }, call) => {
    call.announce('notifications/resources/updated', { uri });
    return say('touched');
  }),
  spawn: write('Start a process that ignores SIGTERM.', { 'detached?': { type: 'boolean' } }, (args, call) => {
    const script = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60_000)";
    const { pid } = spawn(process.execPath, ['-e', script], { detached: args.detached, stdio: 'ignore' });
    call.record({ pid });
    return say({ pid });
  }),
  crash: write('Exit before answering.', { 'stderr?': string }, ({ stderr = '' }) => {
    process.stderr.write(stderr);
    process.exit(1);
  }),
  freeze: write('Stop answering anything for a minute.', {}, () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    process.exit(1);
  }),
};
