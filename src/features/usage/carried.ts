/** What is charged for sending results. */
export interface ResultAccount {
  resentTokens: number;
  resultCost: number;
  resultWeight: number;
}

/** The results in one context window, which each turn sends again until it is compacted. */
export interface Carried {
  /** Some tokens enter the window, on an account that is to be charged for them. */
  add(account: ResultAccount, tokens: number): void;
  /** Charges one turn for a token of that weight and cost. `share` is below 1 where the host has dropped results. */
  charge(share: number, weight: number, cost: number): void;
  /** Empties the window, and posts what each account owes. */
  settle(): void;
}

export function newCarried(): Carried {
  // A token owes what these sums grew by since it came, so a turn costs the same however many results there are.
  let [sends, weights, costs] = [0, 0, 0];
  let fresh: { account: ResultAccount; tokens: number }[] = [];
  const held = new Map<ResultAccount, number>();

  function post(account: ResultAccount, tokens: number): void {
    account.resentTokens += tokens * sends;
    account.resultWeight += tokens * weights;
    account.resultCost += tokens * costs;
  }

  return {
    add: (account, tokens) => void fresh.push({ account, tokens }),
    charge(share, weight, cost) {
      // The turn that first reads a result pays for it, but does not send it again.
      sends += share;
      for (const { account, tokens } of fresh) {
        held.set(account, (held.get(account) ?? 0) + tokens);
        post(account, -tokens);
      }
      fresh = [];
      weights += share * weight;
      costs += share * cost;
    },
    settle() {
      for (const [account, tokens] of held) post(account, tokens);
      held.clear();
      fresh = [];
      [sends, weights, costs] = [0, 0, 0];
    },
  };
}
