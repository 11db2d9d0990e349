// Which conversation `tare handoff` and `tare recall` mean.
import { TareError } from '../../core/errors.ts';
import type { Env } from '../../core/locations.ts';
import { byStartOfId, type Found, inProject, openFinder } from './conversations.ts';
import { type History, holdsWork, readFound, withWork } from './history.ts';
import { tagOf } from './marker.ts';

export interface Choice {
  env: Env;
  /** The folder that the command runs in. */
  folder: string;
  host?: string;
  /** The start of an id. */
  session?: string;
  /** The tag of a pointer. It wins over `session`, since a pointer names its own conversation. */
  tag?: string;
  /** Whether `session` may name another project's conversation. */
  anyProject?: boolean;
  warn?(message: string): void;
}

/** By the start of its id; else the one that this command runs in; else this project's latest that holds any work. */
export async function chooseHistory({ env, folder, host, session, tag, anyProject, warn }: Choice): Promise<History> {
  const finder = openFinder(env, warn);
  const all = await finder.list(host);
  async function own(test: (conversation: Found) => boolean): Promise<Found[]> {
    const found: Found[] = [];
    for await (const conversation of inProject(finder, all.filter(test), folder)) found.push(conversation);
    return found;
  }
  const tagged = tag === undefined ? [] : await own((conversation) => tagOf(conversation.session) === tag);
  const pointedAt = tagged.find((conversation) => session && conversation.session.startsWith(session)) ?? tagged[0];
  if (pointedAt) return readFound(pointedAt, finder, env);

  if (session !== undefined) {
    const named =
      byStartOfId(await own((conversation) => conversation.session.startsWith(session)), session) ??
      (anyProject ? byStartOfId(all, session) : undefined);
    if (named) return withWork(await readFound(named, finder, env));
    const whose = anyProject ? 'no conversation' : `no conversation of the project in ${folder}`;
    throw new TareError(
      'usage',
      `${whose} has an id that starts with "${session}".${anyProject ? '' : ' Run this in the folder that the conversation began in.'}`,
    );
  }

  const running = await finder.running();
  const isRunning = (conversation: Found) => Number(running.includes(conversation.session));
  for await (const conversation of inProject(
    finder,
    all.toSorted((a, b) => isRunning(b) - isRunning(a)),
    folder,
  )) {
    const history = await readFound(conversation, finder, env);
    if (holdsWork(history)) return history;
  }
  throw new TareError('usage', `no host has stored a conversation of the project in ${folder}.`);
}
