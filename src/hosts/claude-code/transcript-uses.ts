// What Claude Code's lines say, beside its calls, of what the model was offered and of what was used.
import { asObject, type JsonObject } from '../../core/json.ts';
import type { ThreadEvent } from '../transcripts/events.ts';
import { namesInListing, skillFoldersIn, stringOf, stringsOf } from '../transcripts/fields.ts';
import { decoded } from './transcript-skim.ts';
import { typedCommand } from './transcript-words.ts';

type Used = Extract<ThreadEvent, { kind: 'used' }>;

const used = (what: Used['what'], names: unknown): ThreadEvent[] =>
  stringsOf([names].flat()).map((name) => ({ kind: 'used', what, name: decoded(name) }));

const commandIn = (text: unknown) => /^\/([\w.:-]{1,100})(?=\s|$)/.exec(typedCommand(stringOf(text) ?? ''))?.[1];

function eventsOfAttachment(attachment: JsonObject): ThreadEvent[] {
  switch (attachment.type) {
    case 'skill_listing': {
      const names = attachment.names
        ? stringsOf(attachment.names)
        : namesInListing(decoded(stringOf(attachment.content) ?? ''));
      return [{ kind: 'offered', what: 'skill', names: names.map(decoded) }];
    }
    case 'agent_listing_delta':
      return [{ kind: 'offered', what: 'agent', names: stringsOf(attachment.addedTypes).map(decoded) }];
    case 'agent_mention':
      return used('agent', attachment.agentType);
    case 'mcp_resource':
      return used('server', attachment.server);
    case 'queued_command':
      return used('skill', commandIn(attachment.prompt));
    case 'file':
      return used('skill', skillFoldersIn(stringOf(attachment.filename) ?? ''));
    default:
      return [];
  }
}

/** For a line that is no message. */
export function usesAndOffersIn(record: JsonObject): ThreadEvent[] {
  if (record.type === 'agent-setting') return used('agent', record.agentSetting);
  if (record.type === 'tools-used') return used('tool', record.tools);
  if (record.subtype === 'local_command') return used('skill', commandIn(record.content));
  return eventsOfAttachment(asObject(record.attachment));
}
