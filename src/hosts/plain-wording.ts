import { isForAppOnly, type ToolDefinition } from '../core/tools.ts';
import type { Wording } from './host.ts';
import type { ListedFile } from './setup.ts';

/** The least that a host can send: each thing once, with nothing around it. Other hosts say how they differ. */
export const plainWording = (toolName: (server: string, tool: string) => string): Wording => ({
  own: () => [],
  schemaKey: 'inputSchema',
  tool: (server, { name, description, inputSchema }) => ({ name: toolName(server, name), description, inputSchema }),
  server: (_server, instructions) => instructions,
  listings: (files) => files.map(({ name, description }) => ({ text: `- ${name}: ${description}\n` })),
  memory: (_file, text) => text,
});

/** The form that the Agent Skills specification suggests. */
export const skillElement = ({ name, description, path }: ListedFile): string =>
  `  <skill>\n    <name>${name}</name>\n    <description>${description}</description>\n    <location>${path}</location>\n  </skill>\n`;

export const forAppsOnly = (tool: ToolDefinition): { reason: string } | undefined =>
  isForAppOnly(tool) ? { reason: "it is for the server's own interface" } : undefined;
