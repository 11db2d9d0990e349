import { join, resolve } from 'node:path';

/** The folder of a flow's skill. `skill` may name the folder or its SKILL.md, with either kind of slash. */
export function skillFolder(skill: string, configFolder: string, home: string): string {
  const path = skill.replaceAll('\\', '/').replace(/(^|\/)skill\.md$/i, '$1');
  return resolve(
    configFolder,
    path.replace(/^~(?=$|\/)/, () => home),
  );
}

export const stepFile = (folder: string, stepId: string): string => join(folder, 'steps', `${stepId}.md`);
