// Finds the conversations that the hosts have stored, and tells which belong to one project.
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { systemCode, TareError } from '../../core/errors.ts';
import { describeFileFault } from '../../core/files.ts';
import { type Env, homeFolder } from '../../core/locations.ts';
import { isInside, pathIdentity, repositoryOf } from '../../hosts/reading/places.ts';
import { discoverHost, HOSTS, hostNamed } from '../../hosts/registry.ts';
import { withCommandsAsTyped } from '../../hosts/transcripts/command-texts.ts';
import type { ConversationReader, ConversationText, StoredConversation } from '../../hosts/transcripts/conversation.ts';

export interface Found extends StoredConversation {
  host: string;
}

export interface Finder {
  /** One host's conversations or all hosts', the latest first. Each host's are listed once. */
  list(host?: string): Promise<Found[]>;
  inFile(host: string, path: string): Promise<Found | undefined>;
  /** The ids of the conversations whose shell this process runs in, as far as their hosts tell. */
  running(): Promise<string[]>;
  /** Whether a conversation that began in `began` belongs to the project that `folder` lies in. */
  isSameProject(began: string | undefined, folder: string): boolean;
}

export const CONVERSATION_HOSTS = HOSTS.filter((host) => host.loadConversations).map(({ id }) => id);

async function readerOf(host: string): Promise<ConversationReader> {
  const reader = await hostNamed(host).loadConversations?.();
  if (reader) return reader;
  throw new TareError('usage', `conversations can be read for ${CONVERSATION_HOSTS.join(', ')}.`);
}

export function openFinder(env: Env, warn: (message: string) => void = () => {}): Finder {
  const home = pathIdentity(homeFolder(env));
  const lists = new Map<string, Promise<Found[]>>();
  const repositories = new Map<string, string | undefined>();

  function asFound(stored: StoredConversation, host: string, { commands }: ConversationReader): Found {
    async function read(): Promise<ConversationText> {
      const text = await stored.read();
      if (!commands) return text;
      const setup = discoverHost(host, { dir: text.project ?? homeFolder(env), env, platform: process.platform });
      return { ...text, entries: withCommandsAsTyped(text.entries, commands(setup)) };
    }
    return { ...stored, host, read };
  }

  function listOf(host: string): Promise<Found[]> {
    const list =
      lists.get(host) ??
      readerOf(host).then(async (reader) => (await reader.list(env, warn)).map((one) => asFound(one, host, reader)));
    lists.set(host, list);
    return list;
  }

  function repository(folder: string): string | undefined {
    if (!repositories.has(folder)) repositories.set(folder, repositoryOf(folder, home, true));
    return repositories.get(folder);
  }

  return {
    async list(host) {
      const found = await Promise.all((host === undefined ? CONVERSATION_HOSTS : [host]).map(listOf));
      return found.flat().sort((a, b) => b.modifiedAt - a.modifiedAt);
    },
    async inFile(host, path) {
      const reader = await readerOf(host);
      const { inFile } = reader;
      try {
        const stats = inFile && statSync(path);
        return stats && asFound(inFile({ path, depth: 0, modifiedAt: stats.mtimeMs, bytes: stats.size }), host, reader);
      } catch (cause) {
        throw new TareError('bad-input', describeFileFault(cause), { path, cause });
      }
    },
    async running() {
      const readers = await Promise.all(CONVERSATION_HOSTS.map(readerOf));
      return readers.flatMap(({ sessionVariable }) => (sessionVariable && env[sessionVariable]) || []);
    },
    isSameProject(began, folder) {
      if (began === undefined) return false;
      if (pathIdentity(began) === pathIdentity(folder)) return true;
      if (repository(began) ?? repository(folder)) return repository(began) === repository(folder);
      // Outside git, a project is the folder that its conversation began in, unless that holds every project.
      return isInside(began, folder) && !isInside(began, home) && dirname(began) !== began;
    },
  };
}

/** The folder that a conversation began in. One that cannot be read began nowhere. */
export async function projectOf(conversation: Found): Promise<string | undefined> {
  try {
    return conversation.project() ?? (await conversation.read()).project;
  } catch (error) {
    if (systemCode(error) || error instanceof TareError) return undefined;
    throw error;
  }
}

/** The conversations of the project that `folder` lies in, the latest first, without subagents'. */
export async function* inProject(
  finder: Finder,
  conversations: readonly Found[],
  folder: string,
): AsyncIterable<Found> {
  for (const conversation of conversations) {
    if (finder.isSameProject(await projectOf(conversation), folder) && !conversation.isSubagent?.()) yield conversation;
  }
}

/** The conversation whose id starts so. Throws `usage` where several do. */
export function byStartOfId(conversations: readonly Found[], start: string): Found | undefined {
  const matches = conversations.filter(({ session }) => session.startsWith(start));
  const ids = [...new Set(matches.map(({ session }) => session))];
  if (ids.length <= 1 || ids.includes(start)) return matches.find(({ session }) => session === start) ?? matches[0];
  throw new TareError(
    'usage',
    `${ids.length} conversations have an id that starts with "${start}": ${ids.slice(0, 5).join(', ')}. Give more of it.`,
  );
}
