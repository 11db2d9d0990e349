import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { defineConfig } from 'tsdown';
import { buildGuest } from './scripts/build-guest.js';
import { BUNDLED, minifyPackages, OAUTH_CLIENT, writeLicences } from './scripts/bundled-packages.js';

const sources = readdirSync('src', { recursive: true }).map((file) => `src/${file.replaceAll('\\', '/')}`);
const entries = (pattern, name) => sources.filter((file) => pattern.test(file)).map((file) => [name(file), file]);

/** Importing a built-in module runs all its lazy getters, which load streams and more. Asking for it does not. */
const askForBuiltins = {
  name: 'ask-for-builtins',
  renderChunk(code, { name }) {
    if (
      !/^(?:tare|core|hook|commands\/hook|command|shared|config|catalog|gateway|serve|status-line|hosts|transcripts|own-files|ledger-file|document|prices|usage|commands\/usage)$/.test(
        name,
      )
    )
      return null;
    return code.replace(
      /^import (?:\* as )?(\{.*\}|[\w$]+) from ("node:.*");$/gm,
      (_, names, id) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${id});`,
    );
  },
};

/** The modules that a file loads before it runs. */
function loadedBy(file, found = new Set()) {
  if (found.has(file)) return found;
  found.add(file);
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/^(?:import|export) (?!type )[^;]*? from '(\.[^']+)';$/gm))
    loadedBy(resolve(dirname(file), path), found);
  return found;
}

function chunkOf(name, priority, ...files) {
  const modules = new Set();
  for (const file of files) loadedBy(resolve(file), modules);
  return { name, priority, test: (id) => modules.has(resolve(id)) && !/src.cli.commands/.test(id) };
}

const bundled = BUNDLED.map((name) => new RegExp(`^${name}`));

export default defineConfig({
  entry: Object.fromEntries([
    ['index', 'src/index.ts'],
    ['tare', 'src/cli/main.ts'],
    ...entries(/^src\/cli\/commands\/[^/]+\.ts$/, (file) => `commands/${basename(file, '.ts')}`),
    // Workers and child processes: `builtEntry` in core/ finds them by name.
    ...entries(/\.entry\.ts$/, (file) => basename(file, '.entry.ts')),
  ]),
  platform: 'node',
  target: 'node20.19',
  fixedExtension: false,
  dts: false,
  // The types and the schema stay, since a global install may be a link to this folder.
  clean: ['dist/*.{js,ranks}', 'dist/{chunks,commands,guest,licenses,vendor}'],
  logLevel: 'warn',
  treeshake: { moduleSideEffects: false },
  deps: { alwaysBundle: bundled, onlyBundle: bundled, neverBundle: [OAUTH_CLIENT] },
  // Their ES module builds. No bundler can follow the one's UMD imports, and the other's CommonJS loads slower.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js', yaml: resolve('node_modules/yaml/browser/index.js') },
  plugins: [askForBuiltins, minifyPackages, writeLicences],
  hooks: {
    async 'build:done'() {
      for (const step of ['pack-encodings', 'pack-rates']) execFileSync(process.execPath, [`dist/${step}.js`]);
      await buildGuest();
    },
  },
  outputOptions: {
    paths: { [OAUTH_CLIENT]: '#oauth-client' },
    // Node scans every byte of a module before it runs any.
    comments: { jsdoc: false, annotation: false },
    chunkFileNames: 'chunks/[name]-[hash].js',
    // Each file costs about a millisecond to load, and a hook runs twice for each call that an agent makes.
    codeSplitting: {
      groups: [
        // Only a program with a tool in Zod 3 loads these.
        { name: 'package-older-zod', priority: 4, test: /node_modules.zod(.v3|-to-json-schema)/ },
        ...BUNDLED.filter((name) => name !== '@exodus').map((name) => ({
          name: `package-${name.replace('@', '')}`,
          priority: 3,
          test: new RegExp(`node_modules.${name}`),
        })),
        {
          name: 'core',
          priority: 2,
          test: /@exodus|src.(core.(?!json-file|reaper|network|temporary-folder)|config.access|cli.(command-list|stdin)|hosts.reading.places)/,
        },
        {
          name: 'hook',
          priority: 1,
          test: /src.(runtime.hooks.[\w-]+\.ts|hosts.hooks.(?!fresh-start-setup)|hosts.[\w-]+.(hooks|fresh-start)\.ts|features.handoff.offer(-rule|-settings|-state)?\.ts|cli.hook.(answer|fresh-start))/,
        },
        chunkOf('command', 0.8, 'src/cli/invoke.ts'),
        // The hosts and the ledger use these too, and would otherwise load the whole gateway for them.
        chunkOf(
          'shared',
          0.7,
          'src/catalog/schema/repair.ts',
          'src/skills/find.ts',
          'src/skills/front-matter.ts',
          'src/store/sqlite.ts',
        ),
        chunkOf('config', 0.6, 'src/cli/config-access.ts'),
        chunkOf('catalog', 0.4, 'src/catalog/shown-tools.ts'),
        chunkOf('gateway', 0.2, 'src/gateway/open-gateway.ts'),
        chunkOf('serve', 0.1, 'src/cli/commands/serve.ts'),
        chunkOf('status-line', 0.07, 'src/cli/commands/statusline.ts'),
        // Commands that need no host use these two.
        chunkOf('json-file', 0.063, 'src/core/json-file.ts'),
        chunkOf('document', 0.06, 'src/skills/document.ts'),
        chunkOf('hosts', 0.05, 'src/hosts/registry.ts'),
        // Other commands use these parts of `usage` alone.
        chunkOf('transcripts', 0.044, 'src/hosts/transcripts/readers.ts'),
        chunkOf('prices', 0.043, 'src/tokens/prices/price-book.ts'),
        chunkOf('own-files', 0.042, 'src/cli/own-files.ts'),
        chunkOf('ledger-file', 0.041, 'src/features/usage/ledger/database.ts'),
        chunkOf('usage', 0.04, 'src/cli/usage/report.ts'),
      ],
    },
  },
});
