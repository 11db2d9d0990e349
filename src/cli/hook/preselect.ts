// Tells a host's plugin which of one gateway's tools a conversation's prompts have chosen.
import { addedInstructions } from '../../catalog/shown-tools.ts';
import { asText, type JsonObject } from '../../core/json.ts';
import { withHeldVariables } from '../../gateway/held-variables.ts';
import { openGateway } from '../../gateway/open-gateway.ts';
import type { PreselectedTools } from '../../hosts/hooks/plugin-bridge.ts';
import { preselectedTools, rememberPreselected, sessionFolder } from '../../runtime/hooks/sessions.ts';
import { localCaller, trustedConfig } from '../config-access.ts';
import { warn } from '../output.ts';
import type { HookFlags } from './flags.ts';

/** The choice is stored, so that a conversation which is resumed or compacted keeps its tools. */
export async function preselectedFor(event: JsonObject, server: string, flags: HookFlags): Promise<PreselectedTools> {
  const config = await trustedConfig(flags);
  const caller = localCaller(config, flags);
  const folder = sessionFolder(asText(event.session_id) ?? '', process.env);
  const earlier = preselectedTools(folder, server);
  const env = await withHeldVariables(config, process.env, flags);
  const gateway = await openGateway({ config, env, lasting: true, warn });
  try {
    const prompt = asText(event.prompt) ?? '';
    const { definitions } = await gateway.preselect(caller, prompt, earlier);
    const names = definitions.map(({ name }) => name);
    rememberPreselected(folder, server, [...new Set([...earlier, ...names])]);

    const shown = await gateway.shownTools(caller);
    const chosen = shown.onDemand.filter(({ wireName }) => names.includes(wireName));
    return {
      listed: shown.definitions.map(({ name }) => name),
      added: definitions.map(({ name, description = '', inputSchema, annotations }) => ({
        name,
        description,
        inputSchema,
        reads: annotations?.readOnlyHint === true,
      })),
      instructions: addedInstructions(shown, chosen, gateway.servers.catalogs()),
    };
  } finally {
    await gateway.close();
  }
}
