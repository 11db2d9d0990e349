export type Severity = 'error' | 'warn' | 'info';

export interface Finding {
  rule: string;
  severity: Severity;
  path?: string;
  line?: number;
  message: string;
  fix?: string;
  /** Tokens that the fix would save. */
  saves?: number;
}

/** A finding that may be about one host, or one of its servers. */
export interface HostFinding extends Finding {
  host?: string;
  server?: string;
  /** The id of the change that `tare tune` makes for it. */
  change?: string;
  /** What the fix would save: US dollars a month, and the share of the host's whole bill. */
  dollars?: number;
  share?: number;
}
