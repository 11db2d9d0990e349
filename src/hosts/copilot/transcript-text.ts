import { basename, dirname } from 'node:path';
import { asObject, asObjects, type JsonObject } from '../../core/json.ts';
import {
  answerTo,
  type Call,
  type ConversationReader,
  type Entry,
  eachRecord,
  endJob,
  firstInHead,
  type Jobs,
  note,
  type StoredConversation,
  setResult,
  startJob,
  toolLabel,
} from '../transcripts/conversation.ts';
import { amountOf, stringOf, textsOf, timeOf, wordOf } from '../transcripts/fields.ts';
import { filesUnder, type TranscriptFile } from '../transcripts/files.ts';
import { sessionsFolder } from './folders.ts';
import { nameOf } from './transcripts.ts';

const REFUSAL = /^The user rejected this tool call\. User feedback: ([\s\S]+)/;
const STARTS_JOB =
  /^<command (?:started in [\w ]{0,20}background with|with) shellId: ([\w-]+)|^Agent started in background with agent_id: ([\w-]+)/m;
const EXIT_LINE = /\n<(?:shellId: ([\w-]+) completed|exited) with exit code (\d+)>$/;

interface Text extends Jobs {
  calls: Map<string, Call>;
}

function readAnswer({ calls }: Text, { content, toolRequests }: JsonObject): Entry[] {
  const made = asObjects(toolRequests).map((request) => {
    const input = stringOf(request.arguments);
    const args = input ? { input } : asObject(request.arguments);
    const call: Call = { kind: 'call', tool: toolLabel(nameOf(request)), args, outcome: 'unknown' };
    calls.set(wordOf(request.toolCallId), call);
    return call;
  });
  const text = stringOf(content);
  return text?.trim() ? [{ kind: 'answer', text }, ...made] : made;
}

function readResult(text: Text, { toolCallId, result: given, error, success, shellExecution }: JsonObject): Entry[] {
  const call = text.calls.get(wordOf(toolCallId));
  if (!call) return [];
  const failed = success === false || amountOf(asObject(shellExecution).exitCode) > 0;
  setResult(call, textsOf(asObject(given).content ?? asObject(error).message), failed);
  const { tool, args, result = '' } = call;
  if (/^(?:denied|rejected)$/.test(wordOf(asObject(error).code))) {
    const said = REFUSAL.exec(result)?.[1];
    call.outcome = 'denied';
    return said ? [{ kind: 'person', text: said, reply: { to: 'call', about: tool } }] : [];
  }
  const [exit, shell, code] = EXIT_LINE.exec(result) ?? [];
  const [, command, agent] = (/^(?:bash|powershell|task)$/.test(tool) && !exit && STARTS_JOB.exec(result)) || [];
  startJob(text, call, command ?? agent);
  if (exit) call.output = result.slice(0, -exit.length);
  if (exit && code !== '0') call.outcome = 'error';
  if (exit || tool.startsWith('stop_')) endJob(text, shell ?? args.shellId, code !== '0');
  return tool === 'ask_user'
    ? answerTo(args.question ?? args.message, /^User (?:responded|selected): ([\s\S]+)/.exec(result)?.[1] ?? '')
    : [];
}

function readEvent(text: Text, type: unknown, data: JsonObject): Entry[] {
  const content = stringOf(data.content) ?? '';
  switch (type) {
    case 'user.message': {
      const isTyped = (data.source ?? 'user') === 'user' && !data.isAutopilotContinuation && content !== '';
      return [
        isTyped
          ? { kind: 'person', text: content, attachments: asObjects(data.attachments).length }
          : note('other', content),
      ];
    }
    case 'assistant.message':
      return readAnswer(text, data);
    case 'tool.execution_complete':
      return readResult(text, data);
    case 'hook.end': {
      const added = /^(?:sessionStart|userPromptSubmit)/i.test(wordOf(data.hookType)) ? asObject(data.output) : {};
      return textsOf(added.additionalContext).map((context) => note('injected', context));
    }
    case 'skill.invoked':
      return [note('skill', content, stringOf(data.name))];
    case 'system.notification': {
      const { shellId, agentId, exitCode, status, description } = asObject(data.kind);
      endJob(text, shellId ?? agentId, amountOf(exitCode) > 0 || status === 'failed');
      return [note('report', content, stringOf(description))];
    }
    case 'session.compaction_complete':
      return [note('summary', stringOf(data.summaryContent) ?? '')];
    case 'session.shutdown':
      for (const id of text.jobs.keys()) endJob(text, id, false);
      return [];
    default:
      return [];
  }
}

function inFile(file: TranscriptFile): StoredConversation {
  const project = () => firstInHead(file, ({ data }) => stringOf(asObject(asObject(data).context).cwd));
  return {
    session: basename(dirname(file.path)),
    modifiedAt: file.modifiedAt,
    project,
    async read() {
      const text: Text = { at: file.modifiedAt, calls: new Map(), jobs: new Map() };
      const entries: Entry[] = [];
      const skipped = eachRecord(file.path, ({ type, data, timestamp, agentId }) => {
        text.at = timeOf(timestamp) ?? text.at;
        if (!agentId) entries.push(...readEvent(text, type, asObject(data)));
      });
      return { entries, skipped, project: project() };
    },
  };
}

export const conversations: ConversationReader = {
  sessionVariable: 'COPILOT_AGENT_SESSION_ID',
  inFile,
  list: async (env, warn) => filesUnder([sessionsFolder(env)], /^events\.jsonl$/, warn, 1).map(inFile),
};
