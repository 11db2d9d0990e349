// The models that the shipped tables are measured on. Each host has its switches in its own folder.
import { execFileSync } from 'node:child_process';
import { claudeCodeMeasuring } from '../../../../src/hosts/claude-code/measuring.ts';
import { codexMeasuring } from '../../../../src/hosts/codex/measuring.ts';
import { copilotMeasuring } from '../../../../src/hosts/copilot/measuring.ts';
import { dshMeasuring } from '../../../../src/hosts/dsh/probe.ts';
import { geminiCliMeasuring } from '../../../../src/hosts/gemini-cli/measuring.ts';
import { opencode2Measuring, opencodeMeasuring } from '../../../../src/hosts/opencode/measuring.ts';
import { piMeasuring } from '../../../../src/hosts/pi/measuring.ts';
import { PROGRAMS } from '../installed.js';

const CLAUDE_ALIASES = ['default', 'opus', 'sonnet', 'haiku', 'fable'];

const DSH = { ...dshMeasuring, models: () => ['other'], check: ['servers'] };

function codexModels({ env }) {
  const output = execFileSync(PROGRAMS.codex.path(), ['debug', 'models'], { env, stdio: 'pipe', maxBuffer: 2 ** 26 });
  return JSON.parse(output).models;
}

/**
 * - `models`: the first is the host's default, and `other` stands for any that it does not know.
 * - `file`: its table under src/hosts, where that is not ID/measured.json.
 * - `aliases`: those of them that are short names, which the host turns into ids.
 * - `check`: switches that are tried together, to tell whether a model can share an earlier one's measurements.
 * - `inTerminal`: the switches that change what a terminal adds. Absent where no session in a terminal is measured.
 * - `window(model, world, run)`: the context window that the host assumes.
 */
export const PLANS = {
  'claude-code': {
    ...claudeCodeMeasuring,
    aliases: CLAUDE_ALIASES,
    models: () => [
      ...CLAUDE_ALIASES,
      ...['fable-5-1', 'fable-5', 'opus-5-5', 'opus-5', 'opus-4-8', 'sonnet-5-5', 'sonnet-5'].map(
        (id) => `claude-${id}`,
      ),
      ...['sonnet-4-6', 'sonnet-4-5', 'opus-4-7', 'opus-4-6', 'opus-4-5', 'haiku-4-5'].map((id) => `claude-${id}`),
      'other',
    ],
    check: ['tool search', 'auto memory', 'git instructions', 'tool:Agent', 'workflows'],
    inTerminal: ['tool search', 'tool:Agent'],
    window: (_model, _world, { stdout }) => Number(/"contextWindow":(\d+)/.exec(stdout)?.[1]),
  },

  codex: {
    ...codexMeasuring,
    models: (world) => [...codexModels(world).map(({ slug }) => slug), 'other'],
    check: ['subagents', 'skill instructions', 'permission instructions', 'images', 'sleep'],
    // A terminal adds one line, of nine tokens.
    window: (model, world) => codexModels(world).find(({ slug }) => slug === model)?.context_window,
  },

  opencode: {
    ...opencodeMeasuring,
    // Its prompt goes by these words in the model's id.
    models: () => ['other', 'claude', 'gemini-', 'gpt-', 'gpt-4', 'gpt-5-codex', 'kimi'],
    check: ['tool:task', 'tool:todowrite', 'tool:skill'],
    inTerminal: [],
  },

  'gemini-cli': {
    ...geminiCliMeasuring,
    models: () => ['gemini-3.1-pro-preview', 'gemini-3-flash-preview', 'gemini-2.5-pro', 'gemini-2.5-flash', 'other'],
    // With nobody to ask, it would leave out each tool that needs approval.
    base: { args: ['--approval-mode=yolo'] },
    check: ['to-do lists', 'plan mode', 'topic updates', 'skill instructions', 'tool:web_fetch'],
    inTerminal: [],
  },

  'opencode-2': {
    ...opencode2Measuring,
    file: 'opencode/measured-2.json',
    models: () => ['other', 'claude', 'gpt-', 'gpt-4', 'gpt-6', 'kimi'],
    // A terminal adds nothing.
    check: ['tool:subagent', 'tool:opencode_*'],
  },

  copilot: {
    ...copilotMeasuring,
    models: () => [
      ...['sonnet-5.5', 'sonnet-4.6', 'opus-5.5', 'opus-4.8', 'fable-5.1', 'haiku-4.5'].map((id) => `claude-${id}`),
      ...['gpt-5.4', 'gpt-5.5', 'gpt-6-sol', 'gemini-3.8-flash', 'other'],
    ],
    check: ['co-author line'],
    inTerminal: [],
  },

  pi: {
    ...piMeasuring,
    models: () => ['other'],
    check: ['tool:edit', 'resources'],
  },

  dsh: DSH,
  'dsh-minimal': { ...DSH, file: 'dsh/measured-minimal.json' },
};
