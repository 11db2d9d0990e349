import type { Command } from 'commander';
import { asObject, type Json, stringifyJson } from '../core/json.ts';
import type { Channel } from '../core/source.ts';
import type { ToolResult } from '../core/tools.ts';
import { finalResult } from '../runtime/contract.ts';
import { type CallerFlags, type ConfigFlags, keepAliveFlag, withCallerFlags, withConfigFlags } from './flags.ts';
import { printData, printDataJson, warn } from './output.ts';
import { atTerminal } from './prompt.ts';

export interface InvokeFlags extends ConfigFlags, CallerFlags {
  run?: string;
  confirm?: string;
  refresh?: boolean;
  keepAlive?: number;
  json?: boolean;
}

export const withInvokeFlags = (command: Command): Command =>
  withConfigFlags(withCallerFlags(command))
    .option('--run <id>', 'the run of a flow that this belongs to')
    .option('--confirm <token>', "the token from an irreversible call's first try")
    .option('--refresh', "list the servers' tools anew instead of using the cache")
    .addOption(keepAliveFlag())
    .option('--json', 'print the whole MCP result');

/** A block that is not text is named, since its bytes are of no use in a terminal; `--json` has them. */
function show({ content, structuredContent }: ToolResult): string {
  if (content.length === 0 && structuredContent !== undefined) return stringifyJson(structuredContent);
  return content
    .map(({ type, text, resource, mimeType, uri }) => {
      const inner = asObject(resource);
      const shown = text ?? inner.text;
      return typeof shown === 'string'
        ? shown
        : `[${[type, mimeType ?? inner.mimeType, uri ?? inner.uri].filter(Boolean).join(' ')}]`;
    })
    .join('\n');
}

/** Makes the call in a gateway of this process. */
async function invokeHere(
  name: string,
  args: Json,
  flags: InvokeFlags,
  channel: Channel,
  use: (result: ToolResult) => number,
) {
  const [{ localCaller, trustedConfig }, { withHeldVariables }, { openGateway }] = await Promise.all([
    import('./config-access.ts'),
    import('../gateway/held-variables.ts'),
    import('../gateway/open-gateway.ts'),
  ]);
  const config = await trustedConfig(flags);
  const caller = localCaller(config, flags);
  const env = await withHeldVariables(config, process.env, { trust: flags.trust });
  const gateway = await openGateway({ config, env, refresh: flags.refresh, warn });
  try {
    const { run, confirm } = flags;
    const reply = await gateway.invoke({ caller, name, args, via: 'cli', run, confirm, whole: true }, channel);
    return use(finalResult(reply, name));
  } finally {
    await gateway.close();
  }
}

/** Makes one request of the gateway as the local caller, and prints its result whole. Gives the exit code. */
export async function invokeOnce(name: string, args: Json, flags: InvokeFlags): Promise<number> {
  const interrupted = new AbortController();
  const interrupt = () => interrupted.abort();
  async function approve(question: string): Promise<boolean> {
    const answer = await (await import('./approval.ts')).askToApprove(question);
    if (answer !== undefined) return answer;
    // The prompt takes Ctrl-C for itself. The approval goes on waiting.
    interrupt();
    throw new Error('no answer was given');
  }
  const channel: Channel = { signal: interrupted.signal, approve: atTerminal() ? approve : undefined };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  function printResult(result: ToolResult): number {
    if (flags.json) printDataJson(result);
    else if (result.isError) warn(show(result));
    else printData(show(result));
    return result.isError ? 1 : 0;
  }
  if (!flags.keepAlive) return invokeHere(name, args, flags, channel, printResult);
  const call = { name, args, run: flags.run, confirm: flags.confirm };
  const answer = await (await import('./kept-gateway.ts')).askKept(flags, flags.keepAlive, call, channel);
  return printResult('result' in answer ? answer.result : { content: [], isError: true });
}
