// An arm for trial.yaml: a small loop over a local model on llama.cpp's server, with one role of tare.yaml.
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { openConversation, openTare } from '../../dist/index.js';

const MOST_TURNS = 4;
const [role] = process.argv.slice(2);
const config = fileURLToPath(new URL('tare.yaml', import.meta.url));
const tare = await openTare({ config, caller: { role }, warn: () => {} });
const conversation = await openConversation(tare, { turns: process.env.TARE_TURNS });
const prompt = await text(process.stdin);
await conversation.preselect(prompt);
const tools = conversation
  .tools()
  .map(({ name, description, inputSchema }) => ({ name, description, parameters: inputSchema }));

// The model was trained on calls in these tags. Its chat template has no place for tools.
const system = `You do tasks by calling functions. These are your functions:
<tools>${JSON.stringify(tools)}</tools>

To call one, answer with nothing but:
<tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>
Once you have the result that you need, answer the user in one sentence.`;
const messages = [
  { role: 'system', content: system },
  { role: 'user', content: prompt },
];

function callIn(answer) {
  try {
    return [JSON.parse(/<tool_call>(.*?)(?:<\/tool_call>|$)/s.exec(answer)[1])].flat()[0];
  } catch {
    return undefined;
  }
}

// What is scored is what the tools gave, so that a run counts when it made the right call, however the model words it.
for (let turn = 0; turn < MOST_TURNS; turn++) {
  const body = JSON.stringify({ messages, temperature: 0, max_tokens: 120, stop: ['</tool_call>'] });
  const reply = await (await fetch('http://127.0.0.1:8791/v1/chat/completions', { method: 'POST', body })).json();
  const { content } = reply.choices[0].message;
  const call = callIn(content);
  await conversation.record({
    model: 'smollm2',
    usage: reply.usage,
    calls: call?.name ? [{ name: call.name, args: call.arguments }] : [],
  });
  if (!call?.name) break;
  const result = await conversation.call(call.name, call.arguments);
  const said = result.content.map((block) => block.text ?? '').join('\n');
  if (!result.isError && call.name !== 'search_tools') {
    console.log(said);
    break;
  }
  messages.push(
    { role: 'assistant', content: `${content}</tool_call>` },
    { role: 'user', content: `<tool_response>${said}</tool_response>` },
  );
}
await tare.close();
