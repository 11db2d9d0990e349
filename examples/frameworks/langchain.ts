import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { fetchAdapter, openConversation, openTare } from 'tare';
import * as z from 'zod';

const shop = [
  tool(({ order }) => `${order} cost 40`, {
    name: 'get_order',
    description: 'Look up an order.',
    schema: z.object({ order: z.string() }),
  }),
  tool(({ order, amount }) => `refunded ${amount} for ${order}`, {
    name: 'refund',
    description: 'Pay money back.',
    schema: z.object({ order: z.string(), amount: z.number() }),
  }),
];

const tare = await openTare({ config: `${import.meta.dirname}/tare.yaml`, tools: { shop } });
const conversation = await openConversation(tare, { flow: 'refund', turns: 'turns.jsonl' });
const { tools, fetch } = fetchAdapter(conversation, { trim: true });

const agent = createAgent({
  // For Claude: new ChatAnthropic({ model, clientOptions: { fetch } })
  model: new ChatOpenAI({ model: 'gpt-4.1', configuration: { fetch } }),
  systemPrompt: conversation.instructions,
  tools: tools.map(({ name, description, inputSchema: schema, execute }) =>
    tool((args, { signal }) => execute(args, signal), { name, description, schema }),
  ),
});
const { messages } = await agent.invoke({ messages: 'Refund order A17.' });
console.log(messages.at(-1)?.text, await conversation.state());
await tare.close();
