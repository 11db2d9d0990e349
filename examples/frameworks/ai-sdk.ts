// The same in AI SDK 6 and 7.
import { anthropic } from '@ai-sdk/anthropic';
import { generateText, jsonSchema, stepCountIs, tool, wrapLanguageModel } from 'ai';
import { aiSdkAdapter, openConversation, openTare } from 'tare';
import * as z from 'zod';

const shop = {
  get_order: tool({
    description: 'Look up an order.',
    inputSchema: z.object({ order: z.string() }),
    execute: ({ order }) => `${order} cost 40`,
  }),
  refund: tool({
    description: 'Pay money back.',
    inputSchema: z.object({ order: z.string(), amount: z.number() }),
    execute: ({ order, amount }) => `refunded ${amount} for ${order}`,
  }),
};

const tare = await openTare({ config: `${import.meta.dirname}/tare.yaml`, tools: { shop } });
const conversation = await openConversation(tare, { flow: 'refund', turns: 'turns.jsonl' });
const { tools, middleware } = aiSdkAdapter(conversation, { jsonSchema, trim: true });

const { text } = await generateText({
  model: wrapLanguageModel({ model: anthropic('claude-sonnet-4-6'), middleware }),
  system: conversation.instructions,
  tools,
  prompt: 'Refund order A17.',
  stopWhen: stepCountIs(20),
});
console.log(text, await conversation.state());
await tare.close();
