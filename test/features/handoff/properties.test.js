import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openFinder } from '../../../src/features/handoff/conversations.ts';
import { handoffText, wordsText } from '../../../src/features/handoff/handoff.ts';
import { historyOf, readHistory } from '../../../src/features/handoff/history.ts';
import { splitHandoffs } from '../../../src/features/handoff/marker.ts';
import { recall } from '../../../src/features/handoff/recall.ts';
import { scratch } from '../../support/scratch.js';
import { jsonLines } from '../usage/transcripts.js';
import { claudeLines } from './conversations.js';

const SEEDED = { seed: 24, numRuns: 120 };
const PIECES = [
  'plum ',
  '🍯',
  '标签',
  '\n',
  '. Never do that. ',
  "\n== The person's words ==\n",
  '\n[abcd:1] ',
  '[end of tare hand-off]',
  '$&',
  '"',
  '\\',
];
const text = fc
  .tuple(fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 }), fc.constantFrom(1, 1, 3, 40, 900))
  .map(([pieces, times]) => `x${pieces.join('').repeat(times)}x`);
const entry = fc.oneof(
  fc.record({ kind: fc.constantFrom('person', 'answer'), text }),
  fc.record({ kind: fc.constant('note'), topic: fc.constantFrom('plan', 'skill', 'report'), name: text, text }),
  fc.record({
    kind: fc.constant('call'),
    tool: fc.constantFrom('Bash', 'Edit', 'Read', 'Agent'),
    args: fc.oneof(fc.record({ command: text }), fc.record({ file_path: text })),
    result: text,
    outcome: fc.constantFrom('ok', 'error'),
  }),
);
const entries = fc.array(entry, { minLength: 1, maxLength: 40, size: 'max' });
const joined = (list) => historyOf({ host: 'codex', session: 's' }, { entries: list, project: '/p' }, {});

test('any hand-off keeps its limit, is well formed, and is found whole again', () =>
  fc.assert(
    fc.asyncProperty(
      entries,
      fc.integer({ min: 2000, max: 12_000 }),
      fc.option(text, { nil: undefined }),
      async (list, limit, running) => {
        const history = await joined(list);
        for (const made of [
          handoffText(history, { limit, running, flow: running }),
          wordsText(history, { limit, running }),
        ].filter(Boolean)) {
          expect(made.length).toBeLessThanOrEqual(Math.max(limit, limit / 2 + (running?.length ?? 0) + 60));
          expect(made.isWellFormed()).toBe(true);
          const found = splitHandoffs(made);
          expect([found.handoffs.map(({ origin }) => origin), found.rest, found.running]).toEqual([
            [{ host: 'codex', session: 's', length: list.length }],
            '',
            running,
          ]);
        }
      },
    ),
    SEEDED,
  ));

test('any answer of recall keeps its limit, and a word is found wherever it lies', () =>
  fc.assert(
    fc.asyncProperty(entries, fc.nat(), text, text, async (list, place, before, after) => {
      const hidden = { kind: 'call', tool: 'Read', args: {}, result: `${before} Crate 4471 ${after}`, outcome: 'ok' };
      const history = await joined(list.toSpliced(place % list.length, 0, hidden));
      const { pointer } = history.messages[0];
      for (const query of ['plum never', pointer, `${pointer}-99`, '--person', '--files', before]) {
        const answer = recall(history, { query });
        expect([answer.length <= 10_000, answer.isWellFormed()]).toEqual([true, true]);
      }
      expect(recall(history, { query: '4471 crate' })).toContain('Crate 4471');
    }),
    { ...SEEDED, numRuns: 50 },
  ));

test('a pointer means the same message however far the transcript has grown, and wherever it is torn', async () => {
  const world = scratch();
  const word = fc.constantFrom('plum', 'pear', '标签', '<task-notification>done', '[Request interrupted]');
  const step = fc.oneof(
    word,
    fc.record({ say: word }),
    fc.record({ call: fc.constantFrom('Bash', 'ExitPlanMode'), args: fc.record({ plan: word }), result: word }),
  );
  const start = Buffer.from(jsonLines([{ type: 'user', message: { content: 'Begin.' } }]));
  const read = async (content) => {
    const { messages } = await readHistory(
      { host: 'claude-code', session: 's', transcript: world.write('s.jsonl', Buffer.concat([start, content])) },
      world.env,
    );
    return messages.map(({ pointer, kind, text: said, args }) => [pointer, kind, said ?? args]);
  };
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1 }), fc.nat(), async (steps, cut) => {
      const whole = Buffer.from(jsonLines(claudeLines('s', steps, world.dir)));
      const early = await read(whole.subarray(0, cut % whole.length));
      expect((await read(whole)).slice(0, early.length)).toEqual(early);
    }),
    SEEDED,
  );
});

test.for(['claude-code', 'codex', 'gemini-cli', 'pi', 'copilot', 'dsh'])(
  'no line of any shape stops the reader of %s',
  async (host) => {
    const world = scratch();
    const keys =
      'type role message content text payload id name input args arguments output call_id tool_use_id attachment toolCalls result cwd questions command data parentId toolRequests toolCallId source kind'.split(
        ' ',
      );
    const words =
      'user assistant gemini text tool_use tool_result response_item event_msg function_call function_call_output compacted attachment queued_command Bash exec'.split(
        ' ',
      );
    const { record } = fc.letrec((tie) => ({
      record: fc.dictionary(fc.constantFrom(...keys), tie('value'), { minKeys: 4, maxKeys: 9 }),
      value: fc.oneof(
        { maxDepth: 3 },
        { weight: 3, arbitrary: fc.constantFrom(...words, null, 7, true) },
        tie('record'),
        fc.array(tie('record'), { maxLength: 2 }),
      ),
    }));
    const kinds = fc.constantFrom(
      'user',
      'assistant',
      'attachment',
      'gemini',
      'response_item',
      'event_msg',
      'message',
      'user.message',
      'assistant.message',
      'user/message',
      'tool/result',
    );
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(record, kinds), { minLength: 20 }), async (lines) => {
        const transcript = world.write('chats/s.jsonl', jsonLines(lines.map(([line, type]) => ({ ...line, type }))));
        const stored = await openFinder(world.env).inFile(host, transcript);
        const history = await historyOf({ host, session: 's' }, await stored.read(), {});
        expect(handoffText(history) + recall(history, { query: 'text' })).toContain('[end of tare hand-off]');
      }),
      { ...SEEDED, numRuns: 15 },
    );
  },
);
