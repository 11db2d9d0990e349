const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$/gm;

/** The files that a text in the format of `apply_patch` changes. */
export const patchedFiles = (patch: string): string[] => [...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path);
