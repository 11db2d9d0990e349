// Written by `npm run hosts:measure`, from the requests of the pinned host.
import type { MeasuredHost } from '../own-load.ts';

export const MEASURED: MeasuredHost = {
  version: '1.19.5',
  settings: {},
  aliases: {},
  models: {
    other: { profile: 'other' },
    claude: { profile: 'other', extra: { prompt: -135 } },
    'gemini-': { profile: 'other', extra: { prompt: 1478 } },
    'gpt-': { profile: 'gpt-' },
    'gpt-4': { profile: 'other', extra: { prompt: 534 } },
    'gpt-5-codex': { profile: 'gpt-', extra: { prompt: -286 } },
    kimi: { profile: 'other', extra: { prompt: -17 } },
  },
  profiles: {
    other: {
      prompt: {
        tokens: 2002,
        changes: [
          [-131, 'tool:skill', 'skill:customize-opencode'],
          [-25, 'tool:skill'],
          [6, 'skill:customize-opencode'],
        ],
      },
      tools: {
        bash: { tokens: 1240 },
        edit: { tokens: 425 },
        glob: { tokens: 235 },
        grep: { tokens: 273 },
        read: { tokens: 408 },
        skill: { tokens: 137 },
        task: {
          tokens: 818,
          changes: [
            [-88, 'agent:explore'],
            [-16, 'agent:explore', 'agent:general'],
            [-13, 'agent:general'],
          ],
        },
        todowrite: { tokens: 607 },
        webfetch: { tokens: 287 },
        write: { tokens: 217, removedBy: ['tool:edit'] },
        list_mcp_resource_templates: { tokens: 76, onlyWith: ['resources'] },
        list_mcp_resources: { tokens: 71, onlyWith: ['resources'] },
        read_mcp_resource: { tokens: 111, onlyWith: ['resources'] },
      },
    },
    'gpt-': {
      prompt: {
        tokens: 2086,
        changes: [
          [-131, 'tool:skill', 'skill:customize-opencode'],
          [-25, 'tool:skill'],
          [6, 'skill:customize-opencode'],
        ],
      },
      tools: {
        apply_patch: { tokens: 353, removedBy: ['tool:edit'] },
        bash: { tokens: 1240 },
        glob: { tokens: 235 },
        grep: { tokens: 273 },
        read: { tokens: 408 },
        skill: { tokens: 137 },
        task: {
          tokens: 818,
          changes: [
            [-88, 'agent:explore'],
            [-16, 'agent:explore', 'agent:general'],
            [-13, 'agent:general'],
          ],
        },
        todowrite: { tokens: 607 },
        webfetch: { tokens: 287 },
        list_mcp_resource_templates: { tokens: 76, onlyWith: ['resources'] },
        list_mcp_resources: { tokens: 71, onlyWith: ['resources'] },
        read_mcp_resource: { tokens: 111, onlyWith: ['resources'] },
      },
    },
  },
};
