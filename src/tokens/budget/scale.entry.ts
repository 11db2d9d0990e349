// The process that holds the tokenizer. It answers in the order asked, and ends when its parent disconnects or dies.
import { loadCounter } from '../counter.ts';
import { type Question, weigh } from './weighing.ts';

const loading = loadCounter('o200k_base');

process.on('message', async (question: Question) => {
  const answer = weigh(await loading, question);
  if (process.connected) process.send?.(answer);
});
