import { formatDuration } from '../../core/amounts.ts';
import type { ToolId } from '../../core/tools.ts';
import type { OnceKey } from '../../policy/rules.ts';
import type { Change, Store } from '../../store/store.ts';
import { type Refused, refused } from './context.ts';

const SPACE = 'once';

export const claimOnce = ({ key, withinMs }: OnceKey, callId: string): Change => ({
  space: SPACE,
  key,
  value: callId,
  expiresAt: withinMs === undefined ? undefined : Date.now() + withinMs,
  expect: 'absent',
});

/** The refusal for the first of these keys that another call has taken. */
export async function findDuplicate(
  store: Store,
  tool: ToolId,
  keys: readonly OnceKey[],
): Promise<Refused | undefined> {
  for (const { key, per, withinMs } of keys) {
    const taken = await store.get(SPACE, key);
    if (!taken) continue;
    const window = withinMs === undefined ? '' : ` within ${formatDuration(withinMs)}`;
    const until = taken.expiresAt === undefined ? '' : ` before ${new Date(taken.expiresAt).toISOString()}`;
    return refused(
      'once',
      `${tool} was refused by its rule \`once\`: it was already called with the same ${per}${window}. Do not repeat it${until}; check what that call did, or tell the user.`,
    );
  }
  return undefined;
}

/** Gives back the keys of a call that certainly did nothing, unless a later call holds them by now. */
export async function releaseOnce(store: Store, keys: readonly string[], callId: string): Promise<void> {
  for (const key of keys) {
    const taken = await store.get(SPACE, key);
    if (taken?.value === callId) await store.commit([{ space: SPACE, key, expect: { version: taken.version } }]);
  }
}
