// A server with one tool, prompt or resource for each part of the protocol.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { form, ROOTS, sample, says, serve, text } from '../../support/era-server.js';

const { LABEL, JOURNAL } = process.env;
const record = (entry) => appendFileSync(JOURNAL, `${JSON.stringify({ server: LABEL, ...entry })}\n`);
const reads = (run, more) => ({ annotations: { readOnlyHint: true }, run, ...more });
const reject = (code, message, data) => Promise.reject(Object.assign(new Error(message), { code, data }));
const askName = (message = 'Name?') => ({ name: form(message, { name: { type: 'string' } }) });

const tools = {
  echo: reads((args, { meta }) => ({ ...says(args), _meta: { trace: meta?.trace } })),
  media: reads(() => ({
    content: [
      text('caption'),
      { type: 'image', data: 'aW1hZ2U=', mimeType: 'image/png' },
      { type: 'audio', data: 'YXVkaW8=', mimeType: 'audio/wav' },
      { type: 'resource', resource: { uri: 'note://inline', text: 'inline' } },
      { type: 'resource_link', uri: `unlisted://${LABEL}`, name: 'more' },
    ],
    structuredContent: { count: 2 },
  })),
  link: reads(({ uri }) => ({ content: [{ type: 'resource_link', uri, name: 'link' }] })),
  numbers: reads(() => ({ content: [], structuredContent: [1, 2] }), { outputSchema: { type: 'array' } }),
  regional: reads(says, {
    inputSchema: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } },
  }),
  fail: reads(() => ({ ...says('no such ledger'), isError: true })),
  reject: reads(() => reject(-32010, 'out of order', { aisle: 4 })),
  report: reads(async (_args, { progress, log }) => {
    progress(1, 2);
    log('detail', 'debug');
    log('trouble', 'error');
    progress(2, 2);
    return says('reported');
  }),
  wait: reads(async ({ ms, tag }, { signal }) => {
    record({ waits: tag });
    await sleep(ms, undefined, { signal }).catch(() => record({ cancelled: tag }));
    return says('waited');
  }),
  interview: reads(async ({ message }, { ask, progress }) => {
    const { name } = await ask(askName(message));
    const { reply, places } = await ask({ reply: sample('Greet'), places: ROOTS });
    progress(1, 1);
    return says(`${reply.content.text} ${name.content.name} at ${places.roots[0].uri}`);
  }),
  greet: reads(async ({ message }, { ask }) => says((await ask(askName(message))).name.content.name)),
  impatient: reads(() => {
    const write = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    write({ id: 'brief', ...askName().name });
    write({ method: 'notifications/cancelled', params: { requestId: 'brief' } });
    return says('gave up');
  }),
  touch: reads(({ uri }, { updated }) => says(updated(uri) ?? 'touched')),
  announce: reads(({ add }, { changed }) => {
    if (add) {
      tools[add] = { run: () => says('added') };
      prompts[add] = { run: () => [text('added')] };
      resources[`note://${add}`] = { run: () => ({ text: 'added' }) };
    }
    for (const list of ['tools', 'prompts', 'resources']) changed(list);
    return says('announced');
  }),
  deep: reads((_args, { id }) => {
    const nested = `${'['.repeat(200_000)}${']'.repeat(200_000)}`;
    process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":{"content":[],"_meta":{"nested":${nested}}}}\n`);
    return new Promise(() => {});
  }),
  write: {
    async run({ id }) {
      record({ wrote: id });
      await sleep(1);
      return says(id);
    },
  },
};

const prompts = {
  welcome: { arguments: [{ name: 'who' }], run: ({ who }) => [text(`${LABEL} welcomes ${who}`)] },
  personal: { run: async (_args, { ask }) => [text((await ask(askName())).name.content.name)] },
};

const resources = {
  [`note://${LABEL}`]: { run: () => ({ text: `note of ${LABEL}` }) },
  'note://shared': { run: () => ({ text: `shared by ${LABEL}` }) },
  [`note://${LABEL}/locked`]: { run: async (_id, { ask }) => ({ text: (await ask(askName())).name.content.name }) },
};

const templates = {
  [`${LABEL}://rows/{id}`]: {
    run: (id) => (id === 'gone' ? reject(-32602, 'That row was deleted') : { text: `row ${id}` }),
  },
  'any://rows/{id}': { run: (id) => ({ text: `row ${id} of ${LABEL}` }) },
};

record({ pid: process.pid });
serve({
  tools,
  prompts,
  resources,
  templates,
  unlisted: { [`unlisted://${LABEL}`]: { run: () => ({ text: `behind a link of ${LABEL}` }) } },
  complete: ({ ref, argument }) => [`${LABEL} ${ref.name ?? ref.uri} ${argument.value}`],
});
