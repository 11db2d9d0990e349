import { asObject, asObjects, isObject, type JsonObject } from '../../core/json.ts';
import { HOST_SERVER, type SeenCall, type ToolName } from '../transcripts/events.ts';
import {
  doubleUnderscored,
  endCall,
  hostTool,
  newCall,
  skillFoldersIn,
  startOf,
  stringOf,
  stringsOf,
  subjectOf,
  textsOf,
  wordOf,
} from '../transcripts/fields.ts';
import { parseRecord } from '../transcripts/records.ts';

/** Codex has no tool for loading a skill: the model reads the file. */
const READS_SKILL = /\b(?:cat|sed|head|nl|bat|type|Get-Content)\b[^|;&>]{0,500}?([^\s"'\\/]{1,100})[\\/]+SKILL\.md/;
const CALLS_TOOL = /\btools(?:\.|\[["'])(\w+)/g;
const RUNS_COMMAND = /\bcmd["']?\s*:\s*["'`]([^"'`]{1,200})/;
const FAILED =
  /^(?:unsupported (?:custom tool )?call|failed to parse|tool call error|aborted|apply_patch verification failed)|^(?:Process exited with code|Exit code:) [1-9]|"exit_code":[1-9]/m;

export function nameOf({ type, name, namespace }: JsonObject): ToolName {
  const tool = stringOf(name) ?? wordOf(type).replace(/_call$/, '');
  const server = /^mcp__(.+?)_*$/.exec(stringOf(namespace) ?? '')?.[1];
  if (server) return { server, tool };
  // Early versions wrote `server__tool`.
  return tool.includes('__') ? doubleUnderscored(tool.startsWith('mcp__') ? tool : `mcp__${tool}`) : hostTool(tool);
}

const WAITS = /^(?:wait|wait_agent|sleep)$/;
const TYPES_SOMETHING = /\bchars["']?\s*:(?!\s*(?:""|''|``))/;

/** Codex hands a running command back after some seconds, and the model asks again with nothing to type. */
function isPoll({ tool, inner = [] }: SeenCall, args: JsonObject, script = ''): boolean {
  if (tool === 'write_stdin') return !args.chars;
  if (inner.length === 0) return WAITS.test(tool);
  return inner.every((name) => name === 'write_stdin' || WAITS.test(name)) && !TYPES_SOMETHING.test(script);
}

export function argumentsOf(item: JsonObject): JsonObject {
  const written = stringOf(item.arguments);
  return (written && parseRecord(written)) || asObject(item.arguments ?? item.action);
}

export const outputTexts = ({ output, tools }: JsonObject): string[] =>
  tools ? [JSON.stringify(tools)] : textsOf(isObject(output) ? output.content : output);

/** What Codex says of a call. What follows `Output:` is the tool's own text, which may quote anything. */
export const statusIn = ([first = '']: readonly string[]): string => first.slice(0, 300).split('Output:')[0] ?? '';

export const hasFailed = (texts: readonly string[]): boolean => FAILED.test(statusIn(texts));

export function startCall(item: JsonObject): SeenCall {
  const args = argumentsOf(item);
  const call = newCall(wordOf(item.call_id ?? item.id), nameOf(item), args);
  if (call.server !== HOST_SERVER) return call;
  // A patch, or in code mode a script, is one free text.
  const free = stringOf(item.input);
  const script = call.tool === 'exec' ? free : undefined;
  if (free) call.inputBytes = Buffer.byteLength(free);
  if (script) {
    call.inner = [...new Set(Array.from(script.matchAll(CALLS_TOOL), ([, name = '']) => startOf(name, 100)))];
    call.skillFolders = skillFoldersIn(script);
    call.subject = subjectOf({ cmd: RUNS_COMMAND.exec(script)?.[1] });
  }
  if (isPoll(call, args, script)) call.polls = true;
  const command = script ?? stringsOf([args.cmd ?? args.command].flat()).join(' ');
  if (command.includes('SKILL.md')) call.skill = READS_SKILL.exec(command)?.[1];
  if (item.type === 'web_search_call' && item.status === 'completed') call.outcome = 'ok';
  return call;
}

export function readOutput(call: SeenCall, { output, tools }: JsonObject, at: number): void {
  if (call.search && Array.isArray(tools)) {
    call.search.found = asObjects(tools).flatMap((entry) =>
      Array.isArray(entry.tools)
        ? asObjects(entry.tools).map(({ name }) => nameOf({ name, namespace: entry.name }))
        : nameOf(entry),
    );
  }
  const texts = outputTexts({ output, tools });
  call.opaque = asObjects(output).some(({ type }) => type === 'input_image');
  endCall(call, texts, call.outcome === 'error' || (call.outcome === 'unknown' && hasFailed(texts)), at);
}

/** The end of an MCP call, in the present shape or the earlier one. It has the names as the server spells them. */
export function mcpEnd(
  payload: JsonObject,
): { id: string; name: ToolName; args: JsonObject; failed: boolean } | undefined {
  const item = asObject(payload.item);
  if (item.type !== 'McpToolCall' && payload.type !== 'mcp_tool_call_end') return undefined;
  const { server, tool, arguments: args } = asObject(payload.invocation ?? item);
  const { Ok, Err } = asObject(payload.result);
  return {
    id: wordOf(item.id ?? payload.call_id),
    name: { server: wordOf(server), tool: wordOf(tool) },
    args: asObject(args),
    failed: item.status === 'failed' || Err !== undefined || asObject(Ok).isError === true,
  };
}
