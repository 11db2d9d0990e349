import { TareError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { textResult } from '../../core/tools.ts';
import type { HookAnswer, HookEvent, HookMoment, HostCall, HostEnding } from '../../runtime/hooks/events.ts';
import type { HookDialect } from './dialect.ts';
import { resultOfResponse } from './results.ts';

const isMcp = (name: Json | undefined) => String(name).startsWith('mcp__');

function callIn(
  { tool_name: name, tool_input: input, tool_use_id: id, tool_response: response, other_names: others }: JsonObject,
  cwd: string,
  dialect: HookDialect,
): HostCall {
  if (typeof name !== 'string') throw new TareError('bad-input', 'the event has no tool_name');
  const args = isObject(input) ? input : typeof input === 'string' ? { command: input } : {};
  const does = isMcp(name) ? { reads: false, files: [], skills: [] } : dialect.describe(name, args, cwd, response);
  const names = dialect.renamed?.find((group) => group.includes(name));
  return {
    name,
    names,
    otherNames: Array.isArray(others) ? others.map(String) : undefined,
    stem: isMcp(name) ? dialect.stemOf?.(name) : undefined,
    args,
    useId: typeof id === 'string' ? id : undefined,
    ...does,
  };
}

async function endingIn(event: JsonObject, dialect: HookDialect): Promise<HostEnding> {
  if (event.hook_event_name === 'PostToolUseFailure') {
    const result = { ...textResult(String(event.error ?? '')), isError: true };
    return { outcome: event.is_interrupt ? 'unknown' : 'error', result };
  }
  const ending = isMcp(event.tool_name)
    ? ({ outcome: 'ok', result: resultOfResponse(event.tool_response) } as const)
    : await dialect.ending(event);
  return ending.result.isError ? { ...ending, outcome: 'error' } : ending;
}

function momentOf(event: JsonObject, cwd: string, dialect: HookDialect): HookMoment | undefined {
  const { hook_event_name: name, source, prompt } = event;
  switch (name) {
    case 'SessionStart':
      return { kind: 'session', restored: source === 'compact' || source === 'resume' };
    case 'UserPromptSubmit':
      return { kind: 'prompt', skills: dialect.skillsInPrompt(String(prompt ?? '')) };
    case 'PreToolUse':
      return { kind: 'before', call: callIn(event, cwd, dialect) };
    case 'PostToolUse':
    case 'PostToolUseFailure': {
      const { tool_response: response } = event;
      const failed = name === 'PostToolUseFailure' || (isObject(response) && response.success === false);
      return { kind: 'after', call: callIn(event, cwd, dialect), failed, ending: () => endingIn(event, dialect) };
    }
    default:
      return undefined;
  }
}

export const inSharedShape = (event: JsonObject, dialect: HookDialect): JsonObject =>
  dialect.own?.event(event) ?? event;

/** Gives undefined for a kind of event that tare has no use for. Throws `bad-input` for one that is malformed. */
export function parseEvent(given: JsonObject, dialect: HookDialect, workingFolder: string): HookEvent | undefined {
  const event = inSharedShape(given, dialect);
  const { hook_event_name: name, session_id: session, agent_id: agent } = event;
  if (typeof name !== 'string') throw new TareError('bad-input', 'the event has no hook_event_name');
  const cwd = typeof event.cwd === 'string' ? event.cwd : workingFolder;
  const moment = momentOf(event, cwd, dialect);
  if (!moment) return undefined;
  if (typeof session !== 'string') throw new TareError('bad-input', 'the event has no session_id');
  return { ...moment, session, cwd, subagent: Boolean(agent), keepsArgs: dialect.keepsArgs };
}

/** The answer to print for an event, or undefined where there is nothing to say. */
export function serializeAnswer(event: JsonObject, answer: HookAnswer, dialect: HookDialect): JsonObject | undefined {
  const own = dialect.own?.answer(event, answer);
  if (own) return Object.values(own).some((value) => value !== undefined) ? own : undefined;
  const { deny, context, args, result } = answer;
  if (deny && event.hook_event_name === 'UserPromptSubmit') return { decision: 'block', reason: deny };
  if (deny && event.hook_event_name === 'PreCompact') return { continue: false, stopReason: deny, systemMessage: deny };
  const replaced =
    result && event.hook_event_name === 'PostToolUse' ? dialect.rewriteResult?.(result, event) : undefined;
  const unchanged = `The model got this result of ${event.tool_name} as it was: the host cannot replace it.`;
  const warning = answer.warning ?? (result && !replaced ? unchanged : undefined);
  // With no `permissionDecision`, the host's own permission rules still judge new arguments.
  const specific = {
    ...(deny ? { permissionDecision: 'deny', permissionDecisionReason: deny } : args && { updatedInput: args }),
    ...(context && { additionalContext: context }),
    ...replaced?.specific,
  };
  const spelled = {
    ...replaced?.top,
    ...(warning && { systemMessage: warning }),
    ...(Object.keys(specific).length > 0 && {
      hookSpecificOutput: { hookEventName: event.hook_event_name, ...specific },
    }),
  };
  return Object.keys(spelled).length > 0 ? spelled : undefined;
}
