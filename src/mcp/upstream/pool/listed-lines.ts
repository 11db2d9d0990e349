// What a server listed, as lines of JSON: first all of it but the schemas, then one line with each tool's schemas.
// Schemas are most of a catalog and a first list needs few of them, so such a line is parsed when it is first read.
import { asObjects, isObject, type Json, type JsonObject, stringifyJson } from '../../../core/json.ts';
import type { ToolDefinition } from '../../../core/tools.ts';
import type { OfferKind } from '../contract.ts';

/** What a server listed. */
export interface Listed extends Record<OfferKind, readonly JsonObject[]> {
  tools: readonly ToolDefinition[];
  instructions?: string;
  capabilities?: JsonObject;
}

const LINE_END = 0x0a;
const schemaKeys = (tool: JsonObject) => ['inputSchema', 'outputSchema'].filter((key) => tool[key] !== undefined);

export function toLines({ tools, ...rest }: Listed): string {
  // An empty schema holds each one's place among its tool's keys.
  const hollow = tools.map((tool) => ({ ...tool, ...Object.fromEntries(schemaKeys(tool).map((key) => [key, {}])) }));
  const schemas = tools.map(({ inputSchema, outputSchema }) => ({ inputSchema, outputSchema }));
  return [{ ...rest, tools: hollow }, ...schemas].map((line) => `${stringifyJson(line)}\n`).join('');
}

function fillOnFirstRead(tool: JsonObject, schemas: () => JsonObject): void {
  for (const key of schemaKeys(tool)) {
    Object.defineProperty(tool, key, {
      get() {
        for (const [name, value] of Object.entries(schemas()))
          Object.defineProperty(tool, name, { value, writable: true });
        return tool[key];
      },
    });
  }
}

/** `bytes` must be what `toLines` gave, since most of them are parsed only later. */
export function fromLines(bytes: Buffer, parse: (line: string) => Json): Listed {
  let next = 0;
  function nextLine(): () => JsonObject {
    const [start, end] = [next, bytes.indexOf(LINE_END, next)];
    next = end + 1;
    return () => parse(bytes.toString('utf8', start, end)) as JsonObject;
  }

  const head = nextLine()();
  const tools = asObjects(head.tools) as ToolDefinition[];
  for (const tool of tools) fillOnFirstRead(tool, nextLine());
  return {
    tools,
    instructions: typeof head.instructions === 'string' ? head.instructions : undefined,
    capabilities: isObject(head.capabilities) ? head.capabilities : undefined,
    prompts: asObjects(head.prompts),
    resources: asObjects(head.resources),
    resourceTemplates: asObjects(head.resourceTemplates),
  };
}
