// The trial's result, for the first twenty tasks and the later twenty apart. Usage: node table.js RUNS.jsonl...
import { readFileSync } from 'node:fs';

const lines = process.argv.slice(2).flatMap((file) => readFileSync(file, 'utf8').split('\n').filter(Boolean));
const runs = lines.map((line) => JSON.parse(line));
const done = (some) => `${some.filter(({ score }) => score === 1).length} of ${some.length}`;
const isLater = ({ task }) => task.startsWith('new-');

console.table(
  [...new Set(runs.map(({ arm }) => arm))].map((arm) => {
    const own = runs.filter((run) => run.arm === arm);
    return {
      arm,
      first: done(own.filter((run) => !isLater(run))),
      later: done(own.filter(isLater)),
      tokens: own.reduce((sum, { tokens = 0 }) => sum + tokens, 0),
      unfinished: own.filter(({ outcome }) => outcome !== 'finished').length,
    };
  }),
);
