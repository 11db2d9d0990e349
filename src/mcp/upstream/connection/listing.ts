import { parseToolDefinition } from '../../../catalog/definitions.ts';
import { isObject, type Json, type JsonObject, nestsDeeperThan, stringifyJson } from '../../../core/json.ts';
import { LIMITS } from '../../../core/limits.ts';
import type { ServerCatalog, ToolDefinition } from '../../../core/tools.ts';
import { headerParams } from '../../wire/headers.ts';
import { RPC_ERROR } from '../../wire/messages.ts';
import type { OfferKind } from '../contract.ts';
import { reasonOf } from '../link.ts';
import type { Connection } from './connection.ts';

const LISTS = {
  tools: { method: 'tools/list', key: 'name' },
  prompts: { method: 'prompts/list', key: 'name' },
  resources: { method: 'resources/list', key: 'uri' },
  resourceTemplates: { method: 'resources/templates/list', key: 'uriTemplate' },
} as const;

/** A server whose cursor moves while its pages bring nothing new is going in circles. */
const FRUITLESS_PAGES = 50;

interface Pages {
  items: Json[];
  /** Why the list was cut short. */
  problem?: string;
  /** Whether it passed a limit. */
  tooLong?: boolean;
}

/** Follows a list's cursors, and keeps the first item of each name. Throws where a page fails. */
async function allPages(connection: Connection, kind: keyof typeof LISTS, timeoutMs?: number): Promise<Pages> {
  const { method, key } = LISTS[kind];
  const found = new Map<string, Json>();
  const cursors = new Set<Json | undefined>();
  const end = (problem?: string, tooLong?: boolean) => ({ items: [...found.values()], problem, tooLong });
  let [bytes, fruitless] = [0, 0];
  for (let cursor: Json | undefined; !cursors.has(cursor); ) {
    cursors.add(cursor);
    const answer = await connection.request(method, { cursor }, { timeoutMs });
    if (answer.kind !== 'answered') {
      // Some servers write an empty cursor for "no more", and refuse it when it comes back.
      const unknown = answer.kind === 'rejected' && answer.error.code === RPC_ERROR.methodNotFound;
      if (unknown || (answer.kind === 'rejected' && cursor === '')) return end();
      throw new Error(`${method} failed: ${reasonOf(answer)}`);
    }
    const { [kind]: page = [], nextCursor } = answer.result;
    if (page !== null && !Array.isArray(page)) throw new Error(`its answer to ${method} holds no list of ${kind}`);
    const before = found.size;
    for (const item of page ?? []) {
      const tooDeep = nestsDeeperThan(item, 2 * LIMITS.nesting);
      const name = isObject(item) && typeof item[key] === 'string' ? item[key] : undefined;
      if (name !== undefined && found.has(name)) continue;
      const text = tooDeep ? '' : stringifyJson(item);
      found.set(name ?? text, item);
      bytes += text.length;
    }
    if (found.size > LIMITS.tools) return end(`it lists more than the limit of ${LIMITS.tools} ${kind}`, true);
    if (bytes > LIMITS.fileBytes) return end(`its ${kind} pass the limit of ${LIMITS.fileBytes / 2 ** 20} MB`, true);
    fruitless = found.size === before ? fruitless + 1 : 0;
    if (typeof nextCursor !== 'string' && typeof nextCursor !== 'number') return end();
    if (fruitless >= FRUITLESS_PAGES) return end(`its pages of ${kind} go on without anything new`);
    cursor = nextCursor;
  }
  return end(cursors.has('') ? undefined : `its pages of ${kind} repeat a cursor`);
}

function usableTool(item: Json, overHeaders: boolean): { tool: ToolDefinition } | { problem: string } {
  const parsed = parseToolDefinition(item);
  if ('problem' in parsed || !overHeaders) return parsed;
  const marked = headerParams(parsed.tool.inputSchema);
  return 'problem' in marked ? { problem: `${parsed.tool.name}: ${marked.problem}` } : parsed;
}

/** A server's tools. One that cannot be used is left out and named in `problems`. Throws where the list fails. */
export async function listTools(
  connection: Connection,
  timeoutMs?: number,
): Promise<Omit<ServerCatalog, 'server'> & { problems: string[] }> {
  const { capabilities = {}, instructions } = connection.greeting ?? {};
  // A server that declares nothing at all is careless rather than empty.
  const hasTools = capabilities.tools || !(capabilities.prompts || capabilities.resources);
  const { items, problem, tooLong }: Pages = hasTools ? await allPages(connection, 'tools', timeoutMs) : { items: [] };
  if (tooLong) throw new Error(problem);
  const parsed = items.map((item) => usableTool(item, connection.mirrorsHeaders));
  const leftOut = parsed.flatMap((outcome) => ('problem' in outcome ? `left out a tool: ${outcome.problem}` : []));
  return {
    tools: parsed.flatMap((outcome) => ('tool' in outcome ? outcome.tool : [])),
    instructions,
    capabilities,
    problems: [...(problem ? [problem] : []), ...leftOut].map((text) => connection.safe(text)),
  };
}

/** A server's prompts, resources or templates, as far as the limits allow. Throws where the list fails. */
export async function listOffers(
  connection: Connection,
  kind: OfferKind,
  timeoutMs: number,
): Promise<{ offers: JsonObject[]; problem?: string }> {
  if (!connection.greeting?.capabilities[kind === 'prompts' ? 'prompts' : 'resources']) return { offers: [] };
  const { items, problem } = await allPages(connection, kind, timeoutMs);
  const offers = items.filter(isObject).filter((item) => typeof item[LISTS[kind].key] === 'string');
  return { offers: offers.filter((item) => !nestsDeeperThan(item, LIMITS.nesting)), problem };
}
