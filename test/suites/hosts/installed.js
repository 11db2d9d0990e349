import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const MANIFEST = readFileSync(new URL('package.json', import.meta.url), 'utf8');
const { dependencies, optionalDependencies, pythonDependencies } = JSON.parse(MANIFEST);
const pinned = { ...dependencies, ...optionalDependencies, ...pythonDependencies };

export const PYTHON_PINS = Object.entries(pythonDependencies).map((pin) => pin.join('=='));

/** One folder for each set of pins, so that every checkout on a machine shares the download. */
export const INSTALLED = join(
  process.env.TARE_HOSTS_CACHE ?? tmpdir(),
  `tare-hosts-${createHash('sha256').update(JSON.stringify(pinned)).digest('hex').slice(0, 12)}`,
);

const inModules = (...path) => join(INSTALLED, 'node_modules', ...path);

const aliasedVersion = (alias) => pinned[alias].split('@').at(-1);

function codexBinary(...within) {
  const vendor = inModules(...within, `@openai/codex-linux-${process.arch}`, 'vendor');
  return join(vendor, readdirSync(vendor)[0], 'bin/codex');
}

// No install script ran, so the packages' own launchers are not set up: these are the platform's binaries.
export const PROGRAMS = {
  'claude-code': {
    name: 'claude',
    version: pinned['@anthropic-ai/claude-code'],
    path: () => inModules(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
  },
  codex: { name: 'codex', version: pinned['@openai/codex'], path: codexBinary },
  opencode: {
    name: 'opencode',
    version: pinned['opencode-ai'],
    path: () => inModules(`opencode-linux-${process.arch}/bin/opencode`),
  },
  'gemini-cli': {
    name: 'gemini',
    version: pinned['@google/gemini-cli'],
    path: () => inModules('@google/gemini-cli/bundle/gemini.js'),
  },
  'opencode-2': {
    name: 'opencode',
    version: pinned['@opencode/cli'],
    path: () => inModules(`@opencode/cli-linux-${process.arch}/bin/opencode`),
  },
  copilot: {
    name: 'copilot',
    version: pinned['@github/copilot'],
    path: () => inModules(`@github/copilot-linux-${process.arch}/copilot`),
  },
  pi: {
    name: 'pi',
    version: pinned['@earendil-works/pi-coding-agent'],
    path: () => inModules('@earendil-works/pi-coding-agent/dist/bundle/cli.js'),
    // It needs a newer Node than tare does.
    node: () => inModules(`node-linux-${process.arch}/bin/node`),
  },
  dsh: {
    name: 'dsh',
    // As it gives it for --version.
    version: pinned['deepseek-harness-runtime-bin'].replace('rc', '-rc.'),
    path: () =>
      join(INSTALLED, `python/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-${process.arch}`),
  },
};

/** Versions that no table was measured on, by the host's id. */
export const OLDER_PROGRAMS = {
  'claude-code': {
    name: 'claude',
    version: aliasedVersion('older-claude-code'),
    path: () => inModules('older-claude-code/cli.js'),
  },
  codex: {
    name: 'codex',
    version: aliasedVersion('older-codex'),
    path: () => codexBinary('older-codex/node_modules'),
  },
};
