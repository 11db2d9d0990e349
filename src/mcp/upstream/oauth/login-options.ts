import type { Env } from '../../../core/locations.ts';

export interface LoginOptions {
  env: Env;
  /** Takes the address at which the person signs in. */
  openUrl(url: string): void;
  /** Asked for beside those of the config or the server, and those granted before. */
  scopes?: readonly string[];
  /** On loopback. The default has a free port; a client that was registered by hand may need its own. */
  redirectUri?: string;
  timeoutMs?: number;
}
