import { ExactNumber, isObject, type Json, type JsonObject } from '../../core/json.ts';

/** In lower case, as Node gives them. */
export const HEADER = {
  version: 'mcp-protocol-version',
  session: 'mcp-session-id',
  method: 'mcp-method',
  name: 'mcp-name',
  paramPrefix: 'mcp-param-',
} as const;

const SENTINEL = /^=\?base64\?(.*)\?=$/s;
const PLAIN = /^(?![ \t])[\t\x20-\x7e]*(?<![ \t])$/;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export const encodeHeaderValue = (text: string): string =>
  PLAIN.test(text) && !SENTINEL.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

/** Undefined for a value that no conforming client sends. */
export function decodeHeaderValue(value: string): string | undefined {
  const [, encoded] = SENTINEL.exec(value) ?? [];
  if (encoded === undefined) return PLAIN.test(value) ? value : undefined;
  return BASE64.test(encoded) ? Buffer.from(encoded, 'base64').toString() : undefined;
}

/** What `Mcp-Name` must hold for a request, before encoding; undefined where the method has none. */
export function nameOfRequest(method: string, params: JsonObject): string | undefined {
  const named = method === 'tools/call' || method === 'prompts/get';
  const name = method === 'resources/read' ? params.uri : named ? params.name : undefined;
  return typeof name === 'string' ? name : undefined;
}

/** An argument that its schema marks with `x-mcp-header`. */
export interface HeaderParam {
  /** The whole header name, in lower case. */
  header: string;
  path: readonly string[];
}

const MARK = 'x-mcp-header';
const HEADER_TYPES = new Set<Json>(['string', 'integer', 'boolean', 'null']);
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples']);
const SCHEMA_TABLES = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

interface Mark {
  schema: JsonObject;
  /** Undefined once the way from the root has left `properties`. */
  path: string[] | undefined;
}

function marksIn(schema: Json | undefined, path: string[] | undefined): Mark[] {
  if (Array.isArray(schema)) return schema.flatMap((item) => marksIn(item, undefined));
  if (!isObject(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (keyword === MARK) return { schema, path };
    if (DATA_KEYWORDS.has(keyword)) return [];
    if (!SCHEMA_TABLES.has(keyword) || !isObject(value)) return marksIn(value, undefined);
    const reachable = keyword === 'properties' ? path : undefined;
    return Object.entries(value).flatMap(([name, child]) => marksIn(child, reachable && [...reachable, name]));
  });
}

/** The marked arguments of an input schema, or the reason why the tool may not be used over HTTP. */
export function headerParams(inputSchema: JsonObject): { params: HeaderParam[] } | { problem: string } {
  const params: HeaderParam[] = [];
  for (const { schema, path } of marksIn(inputSchema, [])) {
    const name = schema[MARK];
    if (typeof name !== 'string' || !TOKEN.test(name)) return { problem: `an ${MARK} is not a legal header name` };
    const header = HEADER.paramPrefix + name.toLowerCase();
    const types = Array.isArray(schema.type) ? schema.type : [schema.type ?? 'any'];
    if (!path?.length) return { problem: `${MARK} ${name} is not reached through \`properties\` alone` };
    if (!types.every((type) => HEADER_TYPES.has(type))) {
      return { problem: `${MARK} ${name} is not on a string, an integer or a boolean` };
    }
    if (params.some((param) => param.header === header)) return { problem: `${MARK} ${name} is used twice` };
    params.push({ header, path });
  }
  return { params };
}

/** What a marked argument's header must hold, before encoding; undefined where the header is left out. */
export function headerParamValue({ path }: HeaderParam, args: Json | undefined): string | undefined {
  const value = path.reduce((at, key) => (isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), args);
  return value instanceof ExactNumber || (value !== undefined && typeof value !== 'object') ? String(value) : undefined;
}

/** `Mcp-Method`, `Mcp-Name` and `Mcp-Param-*` for one request of 2026-07-28. */
export function mirroredHeaders(
  method: string,
  params: JsonObject,
  marked: readonly HeaderParam[] = [],
): Record<string, string> {
  const values = [
    [HEADER.method, method],
    [HEADER.name, nameOfRequest(method, params)],
    ...marked.map((param) => [param.header, headerParamValue(param, params.arguments)]),
  ];
  return Object.fromEntries(
    values.flatMap(([header, value]) => (value === undefined ? [] : [[header, encodeHeaderValue(value)]])),
  );
}
