import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitsTemplate } from '../../../src/mcp/serve/offers.ts';

const piece = fc.string({ unit: fc.constantFrom('a', 'b', '/'), maxLength: 3 });

test('a URI fits a template exactly when a pattern with a wildcard for each variable matches it', () => {
  const uris = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 4 }), uris, (literals, uri) => {
      expect(fitsTemplate(literals.join('{x}'), uri)).toBe(new RegExp(`^${literals.join('.*')}$`).test(uri));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
