// The packages that go into dist/, and the licences that must go with them.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { rolldown } from 'rolldown';
import { minifySync } from 'rolldown/utils';

/** The starts of their names. A gateway or a lint loads these at each start. As packages they are over 300 files, which doubles a start's time. */
export const BUNDLED = [
  'zod',
  'yaml',
  'commander',
  '@bufbuild',
  'smol-toml',
  'jsonc-parser',
  'picomatch',
  'stemmer',
  'opencc-js',
  '@cfworker',
  'fast-string',
  'gpt-tokenizer',
  '@exodus',
  // Their packages are twenty times the code that is used.
  'tough-cookie',
  'tldts',
];

/** Node scans every byte of a module before it runs any. Our own code stays as it is, for the sake of stack traces. */
export const minifyPackages = {
  name: 'minify-packages',
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle)) {
      if (chunk.name?.startsWith('package-'))
        chunk.code = minifySync(chunk.fileName, chunk.code, { module: true }).code;
    }
  },
};

/** Only signing in needs it. It is built apart, so that what it takes of zod is not loaded at each start. */
export const OAUTH_CLIENT = '@modelcontextprotocol/client';
/** A page needs one file of each. */
const BROWSER_BUILDS = ['chart.js/dist/chart.umd.min.js', 'chartjs-chart-treemap/dist/chartjs-chart-treemap.min.js'];

/** Writes dist/vendor, and gives the modules that went into it. */
async function writeVendored() {
  const input = { 'oauth-client': fileURLToPath(import.meta.resolve(OAUTH_CLIENT)) };
  const client = await rolldown({ input, platform: 'node' });
  const { output } = await client.write({ dir: 'dist/vendor', minify: true });
  for (const file of BROWSER_BUILDS) copyFileSync(`node_modules/${file}`, `dist/vendor/${basename(file)}`);
  // Chart.js's build holds its colour library.
  const copied = [...BROWSER_BUILDS, '@kurkle/color/package.json'].map((file) => resolve('node_modules', file));
  return [...output.flatMap(({ moduleIds = [] }) => moduleIds), ...copied];
}

const PACKAGE = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const HEADER = /^(\/\/.*\r?\n)+/;

/** Writes dist/vendor, each bundled package's licence file, and the copyright headers that bundling takes out of its code. */
export const writeLicences = {
  name: 'write-licences',
  async writeBundle(_options, bundle) {
    const modules = [...Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds), ...(await writeVendored())];
    const folders = new Set(modules.flatMap((id) => PACKAGE.exec(id)?.[0] ?? []));
    const notices = [...folders].sort().map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
      const headers = modules
        .filter((id) => PACKAGE.exec(id)?.[0] === folder)
        .flatMap((id) => HEADER.exec(readFileSync(id, 'utf8'))?.[0] ?? [])
        .filter((header) => header.includes('Copyright'));
      const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
      const texts = file ? [readFileSync(`${folder}/${file}`, 'utf8')] : headers;
      return [`${name} ${version} (${license})\n`, ...new Set(texts)].join('\n');
    });
    mkdirSync('dist/licenses', { recursive: true });
    writeFileSync('dist/licenses/NOTICES.txt', notices.join(`\n${'='.repeat(80)}\n`));
    // The packages under this licence bring no copy of it.
    copyFileSync('node_modules/typescript/LICENSE.txt', 'dist/licenses/Apache-2.0.txt');
  },
};
