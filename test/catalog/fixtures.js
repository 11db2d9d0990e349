import { buildCatalog } from '../../src/catalog/catalog.ts';
import { defineConfig } from '../../src/config/load.ts';

export const [string, number] = [{ type: 'string' }, { type: 'number' }];

export const object = (properties = {}, rest = {}) => ({ type: 'object', properties, ...rest });

export const definition = (name, description = '', inputSchema = object(), rest = {}) => ({
  name,
  description,
  inputSchema,
  ...rest,
});

export const READ_ONLY = { annotations: { readOnlyHint: true } };

/** Each server is its tools, or a catalog without its name. */
export const serversOf = (table) =>
  Object.entries(table).map(([server, given]) => ({ server, ...(Array.isArray(given) ? { tools: given } : given) }));

export const catalogOf = (table, settings = {}) => buildCatalog(serversOf(table), defineConfig(settings));

/** The tool `s.t` with this schema. */
export const toolWith = (inputSchema, rest = {}) => catalogOf({ s: [definition('t', '', inputSchema, rest)] }).tools[0];
