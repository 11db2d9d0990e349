// What each thread shows of what the model was offered, and of what was used in any way.
import { DAY_MS } from '../../core/amounts.ts';
import {
  type Damage,
  HOST_SERVER,
  type Thread,
  type ThreadEvent,
  type ToolName,
  type Turn,
} from '../../hosts/transcripts/events.ts';
import { doubleUnderscored } from '../../hosts/transcripts/fields.ts';
import { entryOf } from './tally.ts';
import { idOfListed, serverOf, usedKey } from './tool-ids.ts';

export const dayOf = (time: number): number => Math.floor(time / DAY_MS);

/** Names that the model was given at once. Most threads have the same few, and share them. */
export interface Listing {
  /** The kinds of which a thread with this listing records all that was offered. */
  covers: readonly ('own-tool' | 'server' | 'skill' | 'agent')[];
  /** By `usedKey`. */
  keys: ReadonlySet<string>;
}

export interface ThreadEvidence {
  subagent: boolean;
  project?: string;
  /** The host's, at the first turn. */
  version?: string;
  damage?: Damage;
  /** By `dayOf`. */
  turns: Map<number, number>;
  /** By `usedKey`. */
  used: Set<string>;
  /** Each with the day from which it held. */
  listings: Map<Listing, number>;
}

export interface EvidenceNotes {
  evidence: ThreadEvidence;
  /** Takes each event of the thread. `counts` is false for a turn that is a copy, or that was not asked for. */
  note(event: ThreadEvent, counts?: boolean): void;
  /** A tool that was called, by its id once the call log has been heard. */
  noteCalled(id: string): void;
}

const keysOfTool = (name: ToolName) => [usedKey('tool', idOfListed(name)), usedKey('server', name.server)];

/** All that a name in a torn line may stand for. */
function keysOfTorn(name: string): string[] {
  // Without a mark between them, any start of the name may be the server's.
  const words = name.replace(/^mcp_+/, '').split('_');
  const servers = words.map((_, i) => usedKey('server', words.slice(0, i + 1).join('')));
  return [
    usedKey('skill', name),
    usedKey('agent', name),
    usedKey('tool', `${HOST_SERVER}.${name}`),
    usedKey('tool', words.join('')),
    ...servers,
  ];
}

/** `servers` are the names that the config has. Gives a function that begins one thread's notes. */
export function evidenceKeeper(servers: readonly string[]): (thread: Thread) => EvidenceNotes {
  const known = new Map<string, Listing>();

  function listingOf(event: Extract<ThreadEvent, { kind: 'shown' | 'offered' }>): Listing {
    if (event.kind === 'offered') {
      const { what, names } = event;
      return entryOf(known, `${what} ${names}`, () => ({
        covers: [what],
        keys: new Set(names.map((name) => usedKey(what, name))),
      }));
    }
    const { how, tools } = event;
    return entryOf(known, `${how} ${tools.map(idOfListed)}`, () => ({
      covers: how === 'listed' ? ['own-tool', 'server'] : ['server'],
      keys: new Set(tools.flatMap(keysOfTool)),
    }));
  }

  return ({ subagent, damage }) => {
    const used = new Set(damage?.names.flatMap(keysOfTorn));
    const evidence: ThreadEvidence = { subagent, damage, turns: new Map(), used, listings: new Map() };
    const called = new Set<string>();
    let waiting: Listing[] = [];

    function add(keys: readonly string[]): void {
      for (const key of keys) used.add(key);
    }

    function noteTurn({ at, project, version, calls }: Turn, counts: boolean): void {
      const day = dayOf(at);
      evidence.project ??= project;
      evidence.version ??= version;
      for (const listing of waiting) entryOf(evidence.listings, listing, () => day);
      waiting = [];
      if (!counts) return;
      evidence.turns.set(day, (evidence.turns.get(day) ?? 0) + 1);
      for (const { server, resourcesOf, agent, skill, skillFolders = [], inner = [] } of calls) {
        if (server !== HOST_SERVER) used.add(usedKey('server', server));
        if (resourcesOf) used.add(usedKey('server', resourcesOf));
        if (agent) used.add(usedKey('agent', agent));
        if (skill) used.add(usedKey('skill', skill));
        for (const folder of skillFolders) used.add(usedKey('skill', folder));
        for (const name of inner) add(keysOfTool(doubleUnderscored(name)));
      }
    }

    return {
      evidence,
      note(event, counts = true) {
        if (event.kind === 'turn') noteTurn(event, counts);
        else if (event.kind === 'shown' || event.kind === 'offered') waiting.push(listingOf(event));
        else if (event.kind === 'skill') used.add(usedKey('skill', event.name));
        else if (event.kind === 'used')
          add(event.what === 'tool' ? keysOfTool(doubleUnderscored(event.name)) : [usedKey(event.what, event.name)]);
        else if (event.kind === 'prompt') {
          const [, command] = /^\/(\S+)/.exec(event.title) ?? [];
          // A server's prompt is typed as a command too.
          if (command) add([usedKey('skill', command), usedKey('server', doubleUnderscored(command).server)]);
          for (const server of event.resourcesOf ?? []) used.add(usedKey('server', server));
        }
      },
      noteCalled(id) {
        if (called.has(id)) return;
        called.add(id);
        add([usedKey('tool', id), usedKey('server', serverOf(id, servers))]);
      },
    };
  };
}
