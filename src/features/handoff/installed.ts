import { type FreshStartSetup, installedSettings } from '../../hosts/hooks/fresh-start-setup.ts';
import type { HostSetup } from '../../hosts/setup.ts';
import type { FreshStartSettings } from '../../runtime/hooks/events.ts';
import { parseSettings } from './offer-settings.ts';

/** The settings of the fresh start that `tune` installed on a host. A hook that cannot read its own offers nothing. */
export function installedFreshStart(setup: HostSetup, freshStart: FreshStartSetup): FreshStartSettings | undefined {
  try {
    const text = installedSettings(setup, freshStart);
    return text === undefined ? undefined : parseSettings(text);
  } catch {
    return undefined;
  }
}
