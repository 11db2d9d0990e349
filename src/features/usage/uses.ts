import type { ToolId } from '../../core/tools.ts';
import type { LoggedCall, SeenCall } from '../../hosts/transcripts/events.ts';
import { askedOfGateway, type LogIndex } from './log-index.ts';
import { GATEWAY, idOfListed, isGatewayTool } from './tool-ids.ts';

/** One call, as its transcript and the log tell it together. */
export interface Use extends Pick<SeenCall, 'outcome' | 'fault' | 'skill'> {
  id: ToolId;
  at: number;
  caller: string;
  role?: string;
  /** Whether the gateway served it to a model. */
  viaGateway: boolean;
  /** Where it is known from. */
  source: 'transcript' | 'log' | 'both';
  /** Of the result as the model got it. */
  tokens: number;
  /** What the host would have passed on of the server's result, less `tokens`. */
  withheld: number;
  search?: { query: string; found: readonly ToolId[] };
}

/** The log holds only the sizes of results, and no model. */
const BYTES_PER_TOKEN = 4;
const estimateTokens = (bytes: number): number => bytes / BYTES_PER_TOKEN;

/** A logged call, then the calls that it made where it is a program. */
export function usesOfLine(line: LoggedCall, log: LogIndex, cutsAt: number): Use[] {
  const viaGateway = line.via !== 'cli' && line.via !== 'hook';
  return [line, ...log.madeBy(line)].map(({ tool, outcome, fault, caller, role, search, resultBytes, shownBytes }) => {
    const tokens = estimateTokens(Math.min(shownBytes, cutsAt));
    // With no gateway, the results of its own tools would not exist.
    const without = isGatewayTool(tool) ? 0 : estimateTokens(Math.min(resultBytes, cutsAt));
    return {
      id: tool,
      at: line.at,
      outcome,
      fault,
      caller,
      role,
      search,
      viaGateway,
      source: 'log',
      tokens,
      withheld: without - tokens,
    };
  });
}

/** A call, and those that it made where it is a program. */
export function usesOfCall(
  call: SeenCall,
  { at, tokens }: { at: number; tokens: number },
  log: LogIndex,
  { host, cutsAt }: { host: string; cutsAt: number },
): { use: Use; inner: Use[] } {
  const { server, outcome, fault, skill, search } = call;
  const viaGateway = server === GATEWAY;
  const id = idOfListed(viaGateway ? { server, tool: askedOfGateway(call) } : call);

  const found = search?.found && { query: search.query, found: search.found.map(idOfListed) };
  const withheld = isGatewayTool(id) ? -tokens : 0;
  const seen: Use = {
    id,
    at,
    outcome,
    fault,
    skill,
    caller: viaGateway ? 'local' : host,
    viaGateway,
    source: 'transcript',
    tokens,
    withheld,
    search: found,
  };
  const line = log.take(call, at);
  if (!line) return { use: seen, inner: [] };
  if (line.via === 'hook') return { use: line.outcome === 'denied' ? { ...seen, outcome: 'denied' } : seen, inner: [] };
  const [logged = seen, ...inner] = usesOfLine(line, log, cutsAt).map((use): Use => ({ ...use, source: 'both' }));
  const held = isGatewayTool(logged.id) ? -tokens : logged.withheld;
  return { use: { ...logged, fault: logged.fault ?? fault, tokens, withheld: held }, inner };
}
