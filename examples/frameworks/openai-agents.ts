import { Agent, OpenAIProvider, Runner, tool } from '@openai/agents';
import OpenAI from 'openai';
import { fetchAdapter, openConversation, openTare } from 'tare';
import * as z from 'zod';

const shop = [
  tool({
    name: 'get_order',
    description: 'Look up an order.',
    parameters: z.object({ order: z.string() }),
    execute: ({ order }) => `${order} cost 40`,
  }),
  tool({
    name: 'refund',
    description: 'Pay money back.',
    parameters: z.object({ order: z.string(), amount: z.number() }),
    execute: ({ order, amount }) => `refunded ${amount} for ${order}`,
  }),
];

const tare = await openTare({ config: `${import.meta.dirname}/tare.yaml`, tools: { shop } });
const conversation = await openConversation(tare, { flow: 'refund', turns: 'turns.jsonl' });
const { tools, fetch } = fetchAdapter(conversation, { trim: true });

const agent = new Agent({
  name: 'Clerk',
  model: 'gpt-5',
  instructions: conversation.instructions,
  tools: tools.map(({ name, description, inputSchema: parameters, execute }) =>
    tool({
      name,
      description,
      parameters,
      strict: false,
      execute: (args, _context, details) => execute(args, details?.signal),
    }),
  ),
});
const modelProvider = new OpenAIProvider({ openAIClient: new OpenAI({ fetch }) });
const { finalOutput } = await new Runner({ modelProvider, tracingDisabled: true }).run(agent, 'Refund order A17.');
console.log(finalOutput, await conversation.state());
await tare.close();
