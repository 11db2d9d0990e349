import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import { HOST_SERVER, type SeenCall, type ThreadEvent } from '../transcripts/events.ts';
import {
  amountOf,
  areCounts,
  bytesOf,
  endCall,
  hostTool,
  newCall,
  promptEvent,
  stringOf,
  stringsOf,
  textsOf,
  timeOf,
  underscored,
  wordOf,
} from '../transcripts/fields.ts';
import type { LineOutcome } from '../transcripts/records.ts';

/** OpenCode's own tools that look like `server_tool`. */
const OWN_TOOLS = /^(?:apply_patch|plan_(?:enter|exit)|lsp_\w+|opencode_\w+|(?:list|read)_mcp_resources?\w*)$/;

/** A message, with what its parts have added to it so far. */
export interface Message {
  id: string;
  data: JsonObject;
  at: number;
  prompt?: ThreadEvent;
  textBytes: number;
  /** Whether its counts of tokens are numbers. If not, it has none. */
  isCounted: boolean;
  calls: SeenCall[];
  /** What the person used by it. */
  uses: ThreadEvent[];
}

function callOf(part: JsonObject): SeenCall {
  const { status, input, output, content, error, time } = asObject(part.state);
  const args = asObject(input);
  const endedAt = asObject(time).end ?? asObject(part.time).completed;
  // A call that names no tool, or whose arguments are no JSON, is turned into one of the tool `invalid`.
  const invalid = part.tool === 'invalid';
  const name = wordOf(invalid ? args.tool : (part.tool ?? part.name));
  const call = newCall(
    wordOf(part.callID ?? part.id),
    OWN_TOOLS.test(name) ? hostTool(name) : underscored(name, []),
    args,
  );
  if (call.server !== HOST_SERVER) call.joinedName = name;
  if (name === 'skill') call.skill = call.target ?? stringOf(args.id);
  if (name === 'subagent') call.agent = stringOf(args.agent);
  const texts = textsOf(invalid ? args.error : (output ?? content ?? asObject(error).message ?? error));
  if (status === 'completed' || status === 'error')
    endCall(call, texts, invalid || status === 'error', timeOf(endedAt));
  return call;
}

/** The calls that a program of version 2 made. Their results reach the model only through the program's own. */
function innerCallsOf(part: JsonObject): SeenCall[] {
  const { toolCalls } = asObject(asObject(part.state).metadata);
  return asObjects(toolCalls).map(({ tool: path, status, input }, i) => {
    const [server = '', ...rest] = wordOf(path).split('.');
    const isOwn = server === 'opencode' || rest.length === 0;
    const name = isOwn ? hostTool([server, ...rest].join('_')) : { server, tool: rest.join('.') };
    const call = newCall(`${wordOf(part.id)}/${i}`, name, asObject(input));
    if (status === 'completed' || status === 'error') endCall(call, [], status === 'error', undefined);
    return { ...call, inputBytes: 0 };
  });
}

/** A skill that was typed as a command, an agent that was named, or a server's resource that was attached. */
function usesIn({ type, text, name, agent, source }: JsonObject): ThreadEvent[] {
  const [, folder] = /^Base directory for this skill: (.+)$/m.exec(stringOf(text) ?? '') ?? [];
  const names = {
    skill: folder?.split(/[\\/]/).findLast(Boolean),
    agent: stringOf(type === 'agent' ? name : agent),
    server: stringOf(asObject(source).clientName),
  };
  return (['skill', 'agent', 'server'] as const).flatMap((what) =>
    names[what] ? { kind: 'used', what, name: names[what] } : [],
  );
}

/** In version 2, a prompt carries the skills and agents that the person named, and a typed skill is a message of its own. */
function attachedTo({ role, skill, skills, agents }: JsonObject): ThreadEvent[] {
  const ids = [role === 'skill' ? skill : undefined, ...asObjects(skills).map(({ id }) => id)];
  return [
    ...stringsOf(ids).map((name): ThreadEvent => ({ kind: 'used', what: 'skill', name })),
    ...asObjects(agents).flatMap(({ name }) => usesIn({ agent: name })),
  ];
}

export function addPart(message: Message, part: JsonObject): LineOutcome {
  if (message.data.role === 'user') message.uses.push(...usesIn(part));
  if (part.type === 'tool') message.calls.push(callOf(part), ...innerCallsOf(part));
  else if (part.type === 'text' && message.data.role === 'user' && !part.synthetic)
    message.prompt ??= promptEvent(message.at, textsOf(part.text));
  else if (part.type === 'text' && message.data.role !== 'user') message.textBytes += bytesOf(textsOf(part.text));
  else return 'ignored';
  return 'read';
}

/** In the table `session_message`, a message holds its own parts. */
export function messageOf(id: string, whole: JsonObject, storedAt: number): Message {
  const { role, tokens, cost, modelID, providerID, model, path, summary } = whole;
  const { input, output, reasoning, cache } = asObject(tokens);
  const isCounted = areCounts(input, output, reasoning ?? 0, asObject(cache).read ?? 0, asObject(cache).write ?? 0);
  const data = {
    role,
    tokens: isCounted ? tokens : undefined,
    cost,
    modelID,
    providerID,
    model,
    path,
    summary: summary === true,
  };
  const message: Message = {
    id,
    data,
    at: timeOf(asObject(whole.time).created) ?? storedAt,
    textBytes: 0,
    isCounted,
    calls: [],
    uses: [...usesIn({ agent: whole.agent }), ...attachedTo(whole)],
  };
  if (whole.text) addPart(message, { type: 'text', text: whole.text });
  for (const part of asObjects(whole.content)) addPart(message, part);
  return message;
}

export function eventsOf({ id, data, at, prompt, textBytes, calls, uses }: Message, session: string): ThreadEvent[] {
  if (data.role === 'user' || data.role === 'skill') return prompt ? [prompt, ...uses] : uses;
  const { input, output, reasoning, cache } = asObject(data.tokens);
  const model = asObject(data.model);
  const turn: ThreadEvent = {
    kind: 'turn',
    key: id,
    at,
    session,
    model: stringOf(data.modelID ?? model.id) ?? 'unknown',
    provider: stringOf(data.providerID ?? model.providerID),
    tokens: {
      input: amountOf(input),
      output: amountOf(output) + amountOf(reasoning),
      cacheRead: amountOf(asObject(cache).read),
      cacheWrite: amountOf(asObject(cache).write),
      cacheWrite1h: 0,
    },
    // OpenCode writes zero for a model whose price it does not know.
    statedCost: amountOf(data.cost) || undefined,
    project: stringOf(asObject(data.path).cwd),
    textBytes,
    thinking: amountOf(reasoning),
    calls,
  };
  return data.summary || data.role === 'compaction' ? [turn, { kind: 'compaction' }] : [turn, ...uses];
}
