import { existsSync, realpathSync } from 'node:fs';
import { findConfig } from '../../config/access/find.ts';
import type { Edit, FileEdits } from '../../config/edit/edit.ts';
import { loadConfig } from '../../config/load.ts';
import type { Finding } from '../../core/findings.ts';
import { asObject, asText, asTexts, type Json, valueAt } from '../../core/json.ts';
import { flowEntries, GUARDING_WORDS, type HookHost, isHookHost } from '../../hosts/hooks/dialects.ts';
import { recallCommand } from '../../hosts/hooks/fresh-start-setup.ts';
import { configPathOf, installedGateway, SCOPES } from '../../hosts/slots.ts';
import { isAtLeast } from '../../hosts/versions.ts';
import { hooksOffFinding } from '../audit/broken-installs.ts';
import { hookLimits } from '../lint/hook-limits.ts';
import { dataOf, readBytes, sourceOf } from './changes.ts';
import { type InitContext, note } from './context.ts';
import type { GatewayDraft } from './gateway.ts';

export interface HooksPlan {
  /** `offered`: they are not there, and were not asked for. `off`: they are wanted, and the host would not run them. */
  state: 'none' | 'offered' | 'added' | 'present' | 'off';
  files: FileEdits[];
  findings: Finding[];
}

/** The config that the hooks enforce: the project's where there is one, else that of a gateway of the user's. */
function enforcedConfig({ setup, config }: InitContext, drafts: readonly GatewayDraft[]) {
  const gateways = SCOPES.flatMap((scope) => {
    const path = (drafts.find(({ slot }) => slot.scope === scope) ?? installedGateway(setup, scope))?.config;
    const found =
      scope === 'project' ? (config ? configPathOf(scope, setup.site, config) : findConfig(setup.site.dir)) : undefined;
    const chosen = path ?? (found && existsSync(found) ? found : undefined);
    return chosen ? { scope, path: chosen, isRun: path !== undefined } : [];
  });
  return gateways[0];
}

function soleCommand(group: Json): string {
  const [hook, ...others] = [asObject(group).hooks].flat();
  const { command, args } = asObject(hook);
  return others.length === 0 ? [asText(command) ?? '', ...asTexts(args)].join(' ') : '';
}

/** Undefined where they are there already. `mends` is set where an earlier init's are replaced. */
type HookEdits = { file: FileEdits; mends: boolean } | undefined;

const textOf = (path: string) => Buffer.from(readBytes(path) ?? []).toString();

/** Whether a config caps results and guards nothing. */
function onlySaves(path: string): boolean {
  const text = textOf(path);
  return text.includes('resultBudget') && !new RegExp(`\\b(?:${GUARDING_WORDS})\\b`).test(text);
}

const FOLDER_TEST = /^(?:case|if) .*?exit 0(?: \})?; /s;

/** `folderTest` leads each command, and tells these entries from those for other projects in the same file. */
function entryEdits(path: string, host: HookHost, groups: Record<string, Json[]>, folderTest = ''): HookEdits {
  const file = { path, format: 'json' } as const;
  const value = dataOf(file, readBytes(path));
  // A group of an earlier init may name an install that is gone. Left in, it would block every call.
  const ours = new RegExp(`tare(?:\\.js['"]?)? hook --host ${host}\\b(?! --fresh-start)`);
  let isPartlyThere = false;
  const isOurs = (command: string) => ours.test(command) && (FOLDER_TEST.exec(command)?.[0] ?? '') === folderTest;
  const led = (group: Json): Json => {
    const entries = [asObject(group).hooks].flat().map(asObject);
    return { ...asObject(group), hooks: entries.map((entry) => ({ ...entry, command: folderTest + entry.command })) };
  };
  const edits = Object.entries(groups).flatMap(([event, plain]): Edit[] => {
    const wanted = folderTest ? plain.map(led) : plain;
    const keys = ['hooks', event];
    const earlier = [valueAt(value, keys) ?? []].flat().filter((other) => isOurs(soleCommand(other)));
    const isAmong = (some: readonly Json[], group: Json) => some.map(soleCommand).includes(soleCommand(group));
    const missing = wanted.filter((group) => !isAmong(earlier, group));
    const stale = missing.length > 0 ? earlier.filter((group) => !isAmong(wanted, group)) : [];
    isPartlyThere ||= earlier.length > 0 && missing.length > 0;
    return [
      ...stale.map((group): Edit => ({ op: 'drop', keys, value: group })),
      ...missing.map((group): Edit => ({ op: 'append', keys, value: group })),
    ];
  });
  return edits.length > 0 ? { file: { ...file, edits }, mends: isPartlyThere } : undefined;
}

function pluginEdits(path: string, to: string): HookEdits {
  const file = { path, format: 'text' } as const;
  const from = sourceOf(file, readBytes(path)).text;
  return from === to
    ? undefined
    : {
        file: { ...file, edits: [], replacements: [{ from, to }] },
        mends: from.startsWith(to.slice(0, to.indexOf('\n'))),
      };
}

export async function planHooks(context: InitContext, drafts: readonly GatewayDraft[]): Promise<HooksPlan> {
  const { setup, installer, tare } = context;
  const { host } = setup;
  if (!installer.hooks || !isHookHost(host) || context.hooks === false)
    return { state: 'none', files: [], findings: [] };
  const config = enforcedConfig(context, drafts);
  const scope = config?.scope === 'user' ? 'user' : 'project';
  const path = installer.hooks.file(setup, scope);
  const off = hooksOffFinding(setup, scope);
  const isShared = config?.scope !== 'user' && (context.shared || installedGateway(setup, 'project')?.shared);
  const named = config && !isShared ? ['--config', config.path] : [];
  const command = [...(isShared ? ['tare'] : tare), 'hook', '--host', host, ...named];
  const { plugin, subfoldersFile, onlyBelow } = installer.hooks;
  const { platform } = setup.site;
  const groups = flowEntries(host, command, {
    platform,
    savingConfig: named.slice(1).find(onlySaves),
    isAtLeast: (version) => isAtLeast(setup, version),
  });
  const editsFor = (file: string, below?: string) =>
    plugin
      ? pluginEdits(file, plugin(command, false, below))
      : entryEdits(file, host, groups, below && onlyBelow?.(below, platform));
  const root = realpathSync.native(setup.site.dir);
  const userFile = scope === 'project' ? subfoldersFile?.(setup, root) : undefined;
  const own = editsFor(path);
  const ofSubfolders = userFile && userFile !== path ? editsFor(userFile, root) : undefined;
  const planned = own ?? ofSubfolders;
  const toDo = installer.hooks.note?.(setup, scope, planned !== undefined);
  const findings = toDo ? [note('hooks-untrusted', toDo, path, 'error')] : [];
  const startsAfresh = config !== undefined && /\bfreshStart\b/.test(textOf(config.path));
  const recall = (startsAfresh && installer.hooks.allowRecall?.(setup, scope, recallCommand(tare, setup))) || [];
  if (!planned && off) return { state: 'off', files: [], findings: [off] };
  if (!planned) return { state: 'present', files: context.hooks ? recall : [], findings };

  const settings =
    drafts.find((draft) => draft.config === config?.path)?.settings ?? (config && loadConfig(config.path));
  const hasFlows = Boolean(settings?.flows.size) && (drafts.length > 0 || Boolean(context.force));
  const isWanted = context.hooks ?? (hasFlows || !own || own.mends);
  if (!isWanted) return { state: off ? 'none' : 'offered', files: [], findings: [] };
  if (off) return { state: 'off', files: [], findings: [off] };
  if (settings && !config?.isRun) await context.trust(settings);
  const limits = settings ? hookLimits(host, settings) : [];
  const ownFile = own && { ...own.file, personal: scope === 'project' && !isShared };
  const files = [ownFile ?? [], ofSubfolders?.file ?? [], recall].flat();
  return { state: 'added', files, findings: [...findings, ...limits] };
}
