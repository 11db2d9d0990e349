// A model with a small window seldom searches for a tool, and no host gives the gateway its prompt. So some tools are listed.
import type { ToolId } from '../../core/tools.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import { TRANSCRIPT_HOSTS } from '../../hosts/transcripts/readers.ts';
import { observe } from '../usage/observe.ts';
import type { Observed } from '../usage/observed.ts';
import { callsByLooseName, looseName } from '../usage/tool-ids.ts';

/** The largest context window that counts as small. One read can fill it. */
export const SMALL_WINDOW = 66_000;
const LISTED_SHARE = 1 / 8;
const MOST_LISTED = 12;

export interface SmallWindow {
  /** The tokens that listed tools may take. */
  budget: number;
  /** Those of these tools that the host has called, the most called first. */
  mostCalled(ids: readonly ToolId[]): ToolId[];
}

/** Undefined for a window that is large or not known. Without `observed`, it reads the host's transcripts. */
export async function smallWindowOf(
  setup: HostSetup,
  { window = setup.window, observed }: { window?: number; observed?: Observed },
): Promise<SmallWindow | undefined> {
  if (window === undefined || window > SMALL_WINDOW || setup.toolSearch.state === 'on') return undefined;
  const hosts = TRANSCRIPT_HOSTS.filter((id) => id === setup.host);
  const { callers } =
    observed ?? (await observe({ ...setup.site, setup, log: false, hosts }, { wholeLog: false })).observed;
  const calls = callsByLooseName(callers);
  const callsOf = (id: ToolId) => calls.get(looseName(id)) ?? 0;
  return {
    budget: Math.max(1000, Math.round(window * LISTED_SHARE)),
    mostCalled: (ids) =>
      ids
        .filter((id) => callsOf(id) > 0)
        .sort((a, b) => callsOf(b) - callsOf(a))
        .slice(0, MOST_LISTED),
  };
}
