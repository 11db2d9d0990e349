import { basename, dirname, resolve } from 'node:path';
import { matchesGlob } from '../core/globs.ts';
import type { HostConventions } from '../skills/conventions.ts';
import type { Host, SkillRules } from './host.ts';
import { HOSTS } from './registry.ts';

/** The folder of skills that most hosts read. */
const SHARED_SKILLS = '.agents/skills';

const ALL_RULES = HOSTS.flatMap(({ skillRules }) => skillRules ?? []);
const MEMORY_FILES = new Set(
  ALL_RULES.flatMap(({ memoryFiles = [] }) => memoryFiles.map((glob) => glob.toLowerCase())),
);

/** The names of the hosts that have a rule. */
export const hostNamesWhere = (has: (rules: SkillRules) => unknown): string[] =>
  HOSTS.filter(({ skillRules }) => skillRules && has(skillRules)).map(({ name }) => name);

/** The hosts that load a file at this path as memory. */
export function hostsReading(path: string): Host[] {
  const whole = resolve(path).replaceAll('\\', '/');
  return HOSTS.filter(({ skillRules }) => skillRules?.memoryFiles?.some((glob) => matchesGlob(`*/${glob}`, whole)));
}

export const HOST_CONVENTIONS: HostConventions = {
  isMemoryName: (name) => MEMORY_FILES.has(name.toLowerCase()),
  variablePrefixes: ALL_RULES.flatMap(({ variablePrefix }) => variablePrefix ?? []),
  skillsFolderFor(memoryFile) {
    const folder = basename(dirname(resolve(memoryFile)));
    if (ALL_RULES.some(({ ownFolders }) => ownFolders?.includes(folder))) return 'skills';
    const [only, ...others] = hostsReading(memoryFile);
    return (others.length === 0 && only?.skillRules?.folder) || SHARED_SKILLS;
  },
};
