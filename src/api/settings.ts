// The shape of tare.yaml as it is written. config-given.ts has the compiler hold it against the config's schema.

/** A number, or a text such as `4k`, `30s` or `20MB`. */
type Amount = string | number;
type OneOrMany<Item> = Item | Item[];
type Scalar = string | number | boolean;

export interface ServerSettings {
  description?: string;
  command?: string;
  module?: string;
  args?: Scalar[];
  env?: Record<string, Scalar>;
  inheritEnv?: boolean;
  cwd?: string;
  url?: string;
  transport?: 'stdio' | 'http' | 'sse';
  protocol?: 'modern' | 'legacy';
  headers?: Record<string, Scalar>;
  oauth?: { clientId?: string; clientSecret?: string; clientMetadataUrl?: string; scopes?: string[] };
  timeout?: Amount;
  startTimeout?: Amount;
  concurrency?: number;
  prefix?: boolean;
}

export interface ListingSettings {
  expose?: 'auto' | 'static' | 'native' | 'search' | 'code';
  budget?: Amount;
  /** An amount, `off` or `false`. */
  preselect?: number;
  resultBudget?: Amount | false;
  code?: boolean;
  refs?: boolean;
}

export interface ToolSettings {
  description?: string;
  detail?: 'full' | 'brief';
  effect?: 'read' | 'write' | 'irreversible';
  scope?: string;
  manual?: boolean;
  keep?: string | boolean;
  timeout?: Amount;
  require?: OneOrMany<string | boolean>;
  once?: { per?: OneOrMany<string>; within?: Amount };
  ask?: boolean | string;
  resultBudget?: Amount;
  before?: string[];
  after?: string[];
}

export interface StepSettings {
  id: string;
  section?: string;
  tools?: (string | { tool: string; when?: string })[];
  until?: string | { tool: string; when?: string };
  next?: { when?: string; choice?: string; to: string }[];
}

/** US dollars for a million tokens. */
export interface PriceSettings {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWrite1h?: number;
  from?: string;
  window?: Amount;
}

export interface SettingsInput extends ListingSettings {
  servers?: Record<string, ServerSettings>;
  log?: string;
  store?: string;
  roles?: Record<string, string[] | (ListingSettings & { tools?: string[]; onDemand?: string[] })>;
  tools?: Record<string, ToolSettings>;
  flows?: Record<string, { skill: string; expires?: Amount; steps: StepSettings[] }>;
  skills?: string[];
  embeddings?: string | { url: string; model: string; headers?: Record<string, string> };
  callers?: Record<string, { token: string; role?: string; scopes?: string[] }>;
  auth?: {
    issuer: string;
    audience: string;
    jwks?: string;
    scopes?: string[];
    claims?: { role?: string; scopes?: string };
  };
  rateLimit?: { calls: number; per?: Amount };
  http?: { url?: string; hosts?: string[]; origins?: string[]; maxBody?: Amount; drain?: Amount };
  freshStart?: { mode?: 'ask' | 'auto' | 'off'; coldAbove?: Amount; above?: Amount };
  retention?: { results?: Amount; resultsSize?: Amount; approvals?: Amount; log?: Amount };
  prices?: Record<string, OneOrMany<PriceSettings>>;
  lint?: {
    maxTokens?: Amount;
    maxMemoryTokens?: Amount;
    rules?: Record<string, 'error' | 'warn' | 'info' | 'off'>;
    ignore?: string[];
  };
}
