// Builds each script that runs inside the sandbox as one file with no imports, which QuickJS can evaluate as it is.
import { readdirSync } from 'node:fs';
import { build } from 'rolldown';

const FOLDER = 'src/sandbox/guest';
const SUFFIX = '.script.ts';

export async function buildGuest() {
  const scripts = readdirSync(FOLDER).filter((file) => file.endsWith(SUFFIX));
  await build(
    scripts.map((file) => ({
      input: `${FOLDER}/${file}`,
      output: { file: `dist/guest/${file.replace(SUFFIX, '.js')}`, format: 'iife', name: 'exported', comments: false },
    })),
  );
}
