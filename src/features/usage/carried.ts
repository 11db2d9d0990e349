import type { Tally } from './tally.ts';

/** The results in one context window, which each turn sends again until it is compacted. */
export interface Carried {
  /** Some tokens enter the window, on the accounts that are to be charged for them. */
  add(accounts: readonly Tally[], tokens: number): void;
  /** Charges one turn. `share` is below 1 where the host has dropped some of the window in silence. */
  charge(share: number, costOfToken: number): void;
  /** A turn that is not charged has read them. */
  age(): void;
  clear(): void;
}

export function newCarried(): Carried {
  const held = new Map<Tally, { fresh: number; old: number }>();

  function age(): void {
    for (const part of held.values()) {
      part.old += part.fresh;
      part.fresh = 0;
    }
  }

  return {
    age,
    clear: () => held.clear(),
    add(accounts, tokens) {
      for (const account of accounts) {
        const part = held.get(account);
        if (part) part.fresh += tokens;
        else held.set(account, { fresh: tokens, old: 0 });
      }
    },
    charge(share, costOfToken) {
      held.forEach(({ fresh, old }, account) => {
        account.resentTokens += share * old;
        account.resultCost += share * (old + fresh) * costOfToken;
      });
      age();
    },
  };
}
