// Apart from settings.ts, so that a hook loads nothing of discovery.
import { join, resolve } from 'node:path';
import { type Env, homeFolder } from '../../core/locations.ts';

export const copilotHome = (env: Env): string => resolve(env.COPILOT_HOME || join(homeFolder(env), '.copilot'));

export const sessionsFolder = (env: Env): string => join(copilotHome(env), 'session-state');

/** The files that `init` puts its hooks into. */
export const hookFiles = (env: Env, root: string): Record<'user' | 'project', string> => ({
  user: join(copilotHome(env), 'hooks', 'tare.json'),
  project: join(root, '.github', 'hooks', 'tare.json'),
});

/** Its name for a server's tool has a dash for whatever the model's API does not take. */
export const toolName = (server: string, tool: string): string => `${server}-${tool}`.replace(/[^\w-]/g, '-');
