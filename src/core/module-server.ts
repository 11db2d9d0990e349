// What the gateway and the process of a `module:` server say to each other beyond MCP.
import { type JsonObject, valueAt } from './json.ts';
import type { Effect, ToolDefinition } from './tools.ts';

/**
 * The key in the `_meta` of a listed tool, which holds its `effect`, of a call, which holds a `ModuleRequest`, and of a
 * result, which holds as `lost` why the process stopped waiting for the tool.
 */
export const MODULE_META = 'tare/module';

/** With `judge`, the tool does not run, and the answer is what it says of these arguments. */
export interface ModuleRequest extends JsonObject {
  judge?: 'faults' | 'approval';
  caller?: { id: string; role?: string; scopes?: string[] };
  run?: string;
}

export function moduleEffectOf({ _meta }: ToolDefinition): Effect {
  const effect = valueAt(_meta, [MODULE_META, 'effect']);
  return effect === 'read' || effect === 'irreversible' ? effect : 'write';
}
