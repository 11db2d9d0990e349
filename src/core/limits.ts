const MB = 1024 * 1024;

/** Limits on outside input, well above real use. docs/config.md states them. */
export const LIMITS = {
  /** A tare.yaml, which takes some 200 times its size to parse. */
  configBytes: 4 * MB,
  /** A host's settings, a program or a saved catalog. */
  fileBytes: 64 * MB,
  /** Levels of arrays and objects in a config, a schema or a call's arguments. */
  nesting: 200,
  /** The same in a result. */
  resultNesting: 1000,
  /** Tools of one server or one saved catalog. */
  tools: 50_000,
  /** One JSON-RPC message. */
  messageBytes: 256 * MB,
} as const;

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
