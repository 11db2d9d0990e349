import { stringifyJson } from '../../core/json.ts';
import { type Measuring, standardServer, switchEach } from '../measuring.ts';
import MEASURED from './measured.json' with { type: 'json' };

const withTool = (name: string) => ({ settings: { defaultTools: [`+${name}`] } });

export const piMeasuring: Measuring = {
  shipped: MEASURED,
  files: (settings, command) => ({
    '~/.pi/agent/settings.json': stringifyJson(settings),
    '~/.pi/agent/mcp.json': stringifyJson({
      mcpServers: { none: command && { ...standardServer(command), exposure: 'direct' } },
    }),
  }),
  switches: ({ tools }) => ({
    ...Object.fromEntries(['codemode', 'grep', 'find', 'ls'].map((name) => [name, withTool(name)])),
    'tool search': withTool('tool_search'),
    resources: { servers: 'resources' },
    'base instructions': { files: { '~/.pi/agent/SYSTEM.md': '.' } },
    ...switchEach('tool', tools, (name) => ({ defaultTools: [`-${name}`] })),
  }),
  // It validates nothing, so this shows only that it still starts.
  check: { args: ['--list-models'], env: { PI_OFFLINE: '1' } },
};
