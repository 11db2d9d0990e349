/** What the hosts, taken together, make of skills and memory files. hosts/skill-conventions.ts fills it in. */
export interface HostConventions {
  /** Whether a file of this name is a memory file in any folder, whatever its letter case. */
  isMemoryName(name: string): boolean;
  /** `${PREFIX_NAME}` is filled in when a SKILL.md is loaded. */
  variablePrefixes: readonly string[];
  /** Where the hosts that read a memory file look for skills, from that file's folder. */
  skillsFolderFor(memoryFile: string): string;
}
