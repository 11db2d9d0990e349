import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chunkOf, deflated, eventsOf } from '../../../src/features/usage/ledger/chunk.ts';

const count = fc.nat();
const name = fc.constantFrom('a', 'b', '', 'ü\u0000"\ud800');
const recordOf = (required, optional) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });

const call = recordOf(
  { id: name, server: name, tool: name, outcome: fc.constant('ok'), resultBytes: count, inputBytes: count },
  { endedAt: count, subject: recordOf({ kind: fc.constant('file'), name }), opaque: fc.boolean(), later: name },
);
const turn = recordOf(
  {
    kind: fc.constant('turn'),
    key: name,
    at: count,
    session: fc.constantFrom('s', 's', 't'),
    model: fc.constantFrom('m', 'm', 'n'),
    tokens: recordOf({ input: count, output: count, cacheRead: count, cacheWrite: count, cacheWrite1h: count }),
    calls: fc.array(call, { maxLength: 3 }),
  },
  {
    project: fc.constant('/p'),
    version: fc.constant('1'),
    textBytes: count,
    thinking: fc.constantFrom(true, 0, 7),
    aside: fc.boolean(),
    later: name,
  },
);
const other = recordOf({ kind: fc.constantFrom('compaction', 'later') }, { name });

test('a chunk gives its events back, deflated or not, with the fields and kinds of a later tare', () => {
  const holds = (events) => {
    const chunk = chunkOf(0, events);
    for (const stored of [chunk.events, deflated(chunk.events), deflated(deflated(chunk.events))])
      expect(eventsOf({ ...chunk, events: stored })).toEqual(events);
  };
  fc.assert(fc.property(fc.array(fc.oneof(turn, turn, other), { maxLength: 20 }), holds), { seed: 25, numRuns: 300 });
});

test('a chunk with one bit changed, or of another thread, is refused', () => {
  const holds = (events, place, bit) => {
    const chunk = chunkOf(0, events);
    expect(() => eventsOf({ ...chunk, thread: 1 })).toThrow('damaged');
    chunk.events[place % chunk.events.length] ^= 1 << bit;
    expect(() => eventsOf(chunk)).toThrow();
  };
  fc.assert(fc.property(fc.array(turn, { minLength: 1 }), fc.nat(), fc.nat(7), holds), { seed: 25 });
});
