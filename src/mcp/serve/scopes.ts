import type { Config } from '../../config/load.ts';

/** Every scope that a tool can need under a config. */
export const scopesOfTools = ({ tools }: Config): string[] => [
  ...new Set(['read', 'write', ...[...tools.values()].flatMap(({ scope }) => scope ?? [])]),
];
