import * as z from 'zod';
import { count, name, text, timeout } from './values.ts';

export const server = z
  .strictObject({
    description: name.optional().describe('A few words on what it is for, shown to a model beside its name.'),
    command: name.optional().describe('The program to start, for a stdio server.'),
    module: name.optional().describe('A JavaScript file whose default export is an object of your own tools.'),
    args: z.array(text).optional(),
    env: z.record(name, text).optional().describe('Variables added to a safe base environment.'),
    inheritEnv: z.boolean().optional().describe("With true, it gets tare's whole environment but for TARE_*."),
    cwd: name.optional().describe("Where to start it. The default is this file's folder."),
    url: name.optional().describe('The address of a remote server.'),
    transport: z.enum(['stdio', 'http', 'sse']).optional(),
    protocol: z
      .enum(['modern', 'legacy'])
      .optional()
      .describe('Which era to try first with a server that may speak both: 2026-07-28, or those before it.'),
    headers: z.record(name, text).optional(),
    oauth: z
      .strictObject({
        clientId: name.optional(),
        clientSecret: name.optional(),
        clientMetadataUrl: z.url({ protocol: /^https$/ }).optional(),
        scopes: z.array(name).optional(),
      })
      .optional(),
    timeout: timeout.prefault('60s').describe('How long a call may take.'),
    startTimeout: timeout.prefault('10s').describe('How long it may take to start and list its tools.'),
    concurrency: count.default(8).describe('Calls at once; more wait their turn.'),
    prefix: z.boolean().default(true).describe('With false, wire names are bare.'),
  })
  .check(({ value, issues }) => {
    const refuse = (message: string, path: string[] = []) =>
      issues.push({ code: 'custom', message, path, input: value });
    if ([value.command, value.url, value.module].filter(Boolean).length !== 1)
      refuse('needs either `command` or `url`, or else `module`');
    if (value.module && value.args) refuse('applies only with `command`', ['args']);
    const foreign = value.url ? (['args', 'env', 'inheritEnv', 'cwd'] as const) : (['headers', 'oauth'] as const);
    for (const key of foreign) if (value[key]) refuse(`applies only with \`${value.url ? 'command' : 'url'}\``, [key]);
    if (value.transport && (value.transport === 'stdio') === Boolean(value.url)) {
      refuse(`does not go with \`${value.url ? 'url' : value.module ? 'module' : 'command'}\``, ['transport']);
    }
  });

/** As written: its variables are filled in only at launch. */
export type ServerEntry = z.output<typeof server>;
