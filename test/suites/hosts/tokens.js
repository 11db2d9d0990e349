import { get_encoding } from 'tiktoken';
import { INTERACTIVE_LOAD } from '../../../src/hosts/own-load.ts';

// Another implementation than the product's.
const o200k = get_encoding('o200k_base');

export const countTokens = (text) => o200k.encode_ordinary(text).length;

/** All that a request puts in the window: its texts, and each tool that is not deferred, as JSON. */
export function tokensSent({ texts, tools }) {
  const definitions = tools.flatMap(({ deferred, definition }) => (deferred ? [] : JSON.stringify(definition)));
  return [...texts, ...definitions].reduce((sum, text) => sum + countTokens(text), 0);
}

/** The tokens of a host's first request for a one-word task. */
export const helloTokens = async (host, options) => tokensSent((await host.run('hello', options)).turns[0]);

/** The tokens a turn of a bill's items of some kinds, or of all of them, that a headless run sends. */
export const billed = ({ items }, ...kinds) =>
  items
    .filter(({ kind, name }) => name !== INTERACTIVE_LOAD && (kinds.length === 0 || kinds.includes(kind)))
    .reduce((sum, { everyTurn }) => sum + everyTurn, 0);

export const isClose = (estimate, real) => Math.abs(estimate - real) <= Math.max(100, 0.05 * real);
