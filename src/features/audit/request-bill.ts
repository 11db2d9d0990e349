// The bill of one captured request to a model.
import { TareError } from '../../core/errors.ts';
import { readTextFile } from '../../core/files.ts';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.ts';
import { parseJsonFile } from '../../core/json-file.ts';
import { anthropic } from '../../hosts/model-apis/anthropic.ts';
import { gemini } from '../../hosts/model-apis/gemini.ts';
import { type ModelApi, objectsIn, textsIn } from '../../hosts/model-apis/model-api.ts';
import { openaiChat } from '../../hosts/model-apis/openai-chat.ts';
import { openaiResponses } from '../../hosts/model-apis/openai-responses.ts';
import type { Counter } from '../../tokens/counter.ts';
import type { BillFinding, BillItem, HostBill } from './bill.ts';
import type { WeighedHost } from './host-bill.ts';
import { familiesOf, partsOf, subtotal } from './totals.ts';

const REQUEST = 'request';
/** From here on, deferring pays for its search. */
const LEAST_TO_DEFER = 5000;

function apiOf(body: JsonObject): ModelApi | undefined {
  if (body.contents !== undefined) return gemini;
  if (body.input !== undefined || body.instructions !== undefined) return openaiResponses;
  if (!Array.isArray(body.messages)) return undefined;
  return objectsIn(body.tools).some((tool) => isObject(tool.function)) ? openaiChat : anthropic;
}

/** Gemini's API takes its fields in snake case too, and its SDKs put them under `config`. */
function inCamelCase(body: JsonObject): JsonObject {
  const {
    system_instruction,
    systemInstruction = system_instruction,
    tools,
  } = { ...body, ...(isObject(body.config) && body.config) };
  const declared = objectsIn(tools).map((tool) => ({
    functionDeclarations: tool.functionDeclarations ?? tool.function_declarations,
  }));
  return { ...body, systemInstruction, tools: declared };
}

/** The system prompt: its own field, and the system messages before the first of any other. */
function systemTexts({ system, instructions, systemInstruction, messages, input }: JsonObject): string[] {
  const turns = objectsIn(messages ?? input);
  const first = turns.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  const leading = turns.slice(0, first === -1 ? undefined : first).map(({ content }) => content);
  const ofGemini = isObject(systemInstruction) ? systemInstruction.parts : systemInstruction;
  return [system, instructions, ofGemini, ...leading].flatMap(textsIn);
}

/** Throws `bad-input` for a file that is no request of Anthropic's, OpenAI's two or Gemini's API. */
export function weighRequest(path: string, counter: Counter): WeighedHost {
  const given = parseJsonFile(readTextFile(path).text, path);
  const api = isObject(given) && apiOf(given);
  if (!isObject(given) || !api)
    throw new TareError('bad-input', "is no request's body: it has none of `messages`, `input` and `contents`", {
      path,
    });
  const body = api === gemini ? inCamelCase(given) : given;
  const { tools } = api.read(body, '');
  const chargesIn = ({ count }: Counter) => {
    const charge = (item: Pick<BillItem, 'kind' | 'name' | 'server'>, text: string, deferred = false) => {
      const tokens = count(text);
      const loading = deferred ? ('deferred' as const) : ('sent' as const);
      return { item: { ...item, tokens, everyTurn: deferred ? 0 : tokens, ifLoaded: tokens, loading }, text };
    };
    return [
      charge({ kind: 'builtin', name: 'prompt' }, systemTexts(body).join('\n')),
      ...tools.map(({ name, namespace, deferred, definition }) => {
        const [, server = namespace ?? 'tools', own = name] = /^(?:mcp__)?(.+?)__(.+)$/.exec(name) ?? [];
        return charge({ kind: 'tool', server, name: own }, stringifyJson(definition), deferred);
      }),
    ];
  };
  const items = chargesIn(counter).map(({ item }) => item);
  const { everyTurn, ifLoaded } = subtotal(REQUEST, items);
  const bill: HostBill = {
    id: REQUEST,
    name: 'This request',
    installed: false,
    model: typeof body.model === 'string' ? body.model : undefined,
    everyTurn,
    ifAllLoaded: ifLoaded,
    parts: partsOf(items),
    plugins: [],
    families: familiesOf(items),
    choices: [],
    serversOff: [],
    items,
  };
  const deferred = tools.filter((tool) => tool.deferred).length;
  const ofTools = everyTurn - (items[0]?.everyTurn ?? 0);
  const finding: BillFinding = {
    rule: deferred > 0 ? 'tools-deferred' : 'tools-not-deferred',
    severity: ofTools >= LEAST_TO_DEFER ? 'warn' : 'info',
    path,
    message: `${deferred || 'None'} of its ${tools.length} tools ${deferred > 1 ? 'are' : 'is'} deferred.`,
    fix:
      ofTools >= LEAST_TO_DEFER
        ? "List the few that most tasks need, and leave the rest to `deferLoading` or tare's search."
        : undefined,
  };
  return { bill, findings: tools.length > 0 ? [finding] : [], chargesIn };
}
