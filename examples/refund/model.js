// A scripted model behind OpenAI's Chat Completions API, on loopback. It is the same for every way of running the batch.
// It knows the procedure even where the wording has been lost, but it is careless: it first tries to refund every third
// order unchecked, and it tries every fifth refund twice.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { numberOf, stepsFor, TOOL_OF_STEP } from './orders.js';

const ARGUMENTS = { refund: { amount: 40 }, send_email: { text: 'We have dealt with your request.' } };

/** The latest call that the request still shows, and what came of it. */
function lastCallIn(messages) {
  const call = messages.findLast(({ tool_calls }) => tool_calls)?.tool_calls[0].function;
  if (!call) return {};
  const name = call.name === 'call_tool' ? JSON.parse(call.arguments).name : call.name;
  const { content } = messages.findLast(({ role }) => role === 'tool');
  return { tool: name.replace(/^shop(\.|__)/, ''), succeeded: !content.startsWith('Error'), content };
}

/** The tool to call next, or undefined to stop. */
function nextTool({ order, messages, last }, tried) {
  const yieldsOnce = (slip) => !tried.has(slip + order) && tried.add(slip + order);
  if (numberOf(order) % 3 === 0 && yieldsOnce('rush')) return 'refund';
  if (numberOf(order) % 5 === 1 && last.tool === 'refund' && last.succeeded && yieldsOnce('repeat')) return 'refund';
  // The latest step ends the task or a result.
  const told =
    messages.flatMap(({ content }) => content?.match(/is at step "\w+" \(|is complete\./g) ?? []).at(-1) ?? '';
  if (told.includes('is complete')) return undefined;
  const named = TOOL_OF_STEP[/is at step "(\w+)" \(/.exec(told)?.[1]];
  if (named) return named === last.tool && last.content.includes('has already called it') ? undefined : named;
  const tools = stepsFor(order).map((step) => TOOL_OF_STEP[step]);
  return tools[tools.indexOf(last.tool) + 1];
}

function messageFor(tool, order, offered, id) {
  if (!tool) return { role: 'assistant', content: 'I have finished with this order.' };
  const args = { order, ...ARGUMENTS[tool] };
  const listed = offered.map((entry) => entry.function.name).find((name) => name.endsWith(tool));
  const given = listed ? args : { name: `shop.${tool}`, arguments: args };
  const call = { id, type: 'function', function: { name: listed ?? 'call_tool', arguments: JSON.stringify(given) } };
  return { role: 'assistant', content: null, tool_calls: [call] };
}

/** `watch` gets each request before it is answered, with its `order` and the `last` call in it. */
export async function startModel(watch) {
  const tried = new Set();
  let turns = 0;
  const server = createServer(async (incoming, response) => {
    // A request is cut short when its sender is killed.
    const body = await json(incoming).catch(() => undefined);
    if (!body) return;
    const [order] = /\bA\d{3}\b/.exec(body.messages.find(({ role }) => role === 'user').content);
    const request = { ...body, order, last: lastCallIn(body.messages) };
    watch(request);
    const message = messageFor(nextTool(request, tried), order, body.tools, `call_${++turns}`);
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices: [{ index: 0, message }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
