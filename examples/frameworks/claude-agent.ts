import { query, tool } from '@anthropic-ai/claude-agent-sdk';
import { claudeAgentAdapter, openConversation, openTare } from 'tare';
import * as z from 'zod';

const shop = [
  tool('get_order', 'Look up an order.', { order: z.string() }, async ({ order }) => ({
    content: [{ type: 'text', text: `${order} cost 40` }],
  })),
  tool('refund', 'Pay money back.', { order: z.string(), amount: z.number() }, async ({ order, amount }) => ({
    content: [{ type: 'text', text: `refunded ${amount} for ${order}` }],
  })),
];

const tare = await openTare({ config: `${import.meta.dirname}/tare.yaml`, tools: { shop } });
const conversation = await openConversation(tare, { flow: 'refund', turns: 'turns.jsonl' });
const adapter = await claudeAgentAdapter(conversation, { trim: true });

const systemPrompt = conversation.instructions;
const options = { ...adapter.options, model: 'claude-sonnet-4-6', systemPrompt, tools: [], settingSources: [] };
for await (const message of query({ prompt: 'Refund order A17.', options })) {
  if (message.type === 'result' && message.subtype === 'success')
    console.log(message.result, await conversation.state());
}
await adapter.close();
await tare.close();
