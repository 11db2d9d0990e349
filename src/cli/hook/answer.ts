// One run of `tare hook`: what the rules and the fresh start say to an event, within the room that its host gives.
import type { JsonObject } from '../../core/json.ts';
import { justCleared } from '../../features/handoff/offer.ts';
import { HOOK_DIALECTS } from '../../hosts/hooks/dialects.ts';
import { parseFreshEvent } from '../../hosts/hooks/fresh-start.ts';
import { inSharedShape, parseEvent } from '../../hosts/hooks/protocol.ts';
import type { Fits, HookAnswer } from '../../runtime/hooks/events.ts';
import { fingerprint } from '../../runtime/hooks/fingerprint.ts';
import { answerEvent, type HookOptions } from '../../runtime/hooks/triage.ts';
import type { HookFlags } from './flags.ts';
import { freshStartAnswer } from './fresh-start.ts';

const joined = (first: string | undefined, second: string | undefined) =>
  first && second ? `${first}\n\n${second}` : (first ?? second);

type Ask = (fits: Fits) => Promise<HookAnswer>;

/** One answer of two. The second is not asked after a refusal, and gets the room that the first leaves. */
async function inTurn(askFirst: Ask, askSecond: Ask, fits: Fits): Promise<HookAnswer> {
  const first = await askFirst(fits);
  if (first.deny) return first;
  const second = await askSecond((text) => fits(joined(first.context, text) ?? ''));
  return { ...second, context: joined(first.context, second.context), warning: joined(first.warning, second.warning) };
}

function answerTo(input: JsonObject, flags: HookFlags, fits: Fits): Promise<HookAnswer> {
  const { env } = process;
  const dialect = HOOK_DIALECTS[flags.host];
  const ruleEvent = flags.freshStart ? undefined : parseEvent(input, dialect, process.cwd());
  const freshEvent = parseFreshEvent(inSharedShape(input, dialect), process.cwd());
  const project = dialect.projectVariable && env[dialect.projectVariable];
  const options: HookOptions = {
    env,
    config: flags.config,
    folders: [project, (ruleEvent ?? freshEvent)?.cwd, process.cwd()].flatMap((folder) => folder || []),
    restricted: flags.role !== undefined || flags.scopes !== undefined,
    fits,
    loadEvaluator: async () => (await import('./evaluator.ts')).openEvaluator(flags, env),
  };
  const askRules: Ask = async (fits) => (ruleEvent ? answerEvent(ruleEvent, { ...options, fits }) : {});
  const askFreshStart: Ask = async (fits) =>
    freshEvent && dialect.freshStart
      ? freshStartAnswer(freshEvent, dialect.freshStart, flags, { ...options, fits })
      : {};
  // After a compaction a flow's rules have first claim on the room. A prompt that is stopped must begin no flow.
  // At a fresh start they are not asked after the hand-off, whose room is spent: they come with the first prompt.
  const rulesLead = freshEvent?.kind === 'compacted' || freshEvent?.kind === 'start';
  const [first, second] = rulesLead ? [askRules, askFreshStart] : [askFreshStart, askRules];
  return inTurn(first, second, fits);
}

/** The conversation whose flows go on after this event. */
function continuedSession(input: JsonObject, { host }: HookFlags): string | undefined {
  const dialect = HOOK_DIALECTS[host];
  const event = parseEvent(input, dialect, process.cwd());
  if (event?.kind !== 'session') return undefined;
  if (event.restored) return event.session;
  const traits = dialect.freshStart;
  // The hand-off is given side by side with this. It carries the runs over before it takes the offer away.
  return traits && (justCleared({ host, traits, env: process.env })?.session ?? event.session);
}

export async function skeletonPart(part: number, input: JsonObject, flags: HookFlags, fits: Fits): Promise<HookAnswer> {
  const dialect = HOOK_DIALECTS[flags.host];
  const session = continuedSession(input, flags);
  if (session === undefined) return {};
  const { pagesLeftOut } = await import('./flow-text.ts');
  const room = { entries: dialect.skeletonEntries ?? 0, fits };
  // The main entry meets the same fault, and reports it.
  const pages = await pagesLeftOut(session, flags, process.env, room).catch(() => []);
  return { context: pages[part - 1] };
}

/** Whether the event is the first that can tell the model anything since a compaction of which the host said nothing. */
function followsCompaction(input: JsonObject, flags: HookFlags): boolean {
  const dialect = HOOK_DIALECTS[flags.host];
  if (
    !dialect.hasCompacted ||
    input.agent_id ||
    !/^(?:PostToolUse|UserPromptSubmit)/.test(String(input.hook_event_name))
  )
    return false;
  try {
    return dialect.hasCompacted(inSharedShape(input, dialect), process.env, fingerprint(JSON.stringify(flags)));
  } catch {
    // It keeps no transcript, or none yet.
    return false;
  }
}

export async function mainAnswer(input: JsonObject, flags: HookFlags, fits: Fits): Promise<HookAnswer> {
  const answer = await answerTo(input, flags, fits);
  if (answer.deny || !followsCompaction(input, flags)) return answer;
  // What comes back has the step that this call may have begun.
  const { context } = await answerTo({ ...input, hook_event_name: 'SessionStart', source: 'compact' }, flags, fits);
  const both = joined(answer.context, context);
  return { ...answer, context: both && fits(both) ? both : context };
}
