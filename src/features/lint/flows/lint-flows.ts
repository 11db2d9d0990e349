import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { KeyPath } from '../../../config/issues.ts';
import type { Config } from '../../../config/load.ts';
import { toolFields } from '../../../config/lookup.ts';
import type { FlowSettings } from '../../../config/sections/flows.ts';
import { skillFolder, stepFile } from '../../../config/skill-paths.ts';
import { namesIn, readTextFile } from '../../../core/files.ts';
import type { Finding } from '../../../core/findings.ts';
import { matchesGlob } from '../../../core/globs.ts';
import { homeFolder } from '../../../core/locations.ts';
import { nearestNames } from '../../../core/nearest.ts';
import type { Tool, ToolId } from '../../../core/tools.ts';
import {
  endingOf,
  entriesFor,
  exitsOf,
  isExclusion,
  reachableFrom,
  type Step,
  waitsForPerson,
} from '../../../flow/steps.ts';
import { skillFileAmong } from '../../../skills/find.ts';
import { plainTitle } from '../../../skills/markdown.ts';
import { severityOf } from '../rules.ts';
import type { FlowNote } from './note.ts';
import { referenceNotes } from './references.ts';

const effectOf = (id: ToolId, config: Config, tools: readonly Tool[]) =>
  tools.find((tool) => tool.id === id)?.effect ?? toolFields(config, id).effect;

const needsPerson = (id: ToolId, config: Config) =>
  [...config.tools].some(([key, { ask, manual }]) => matchesGlob(key, id) && (ask === true || manual));

function* wordingNotes(name: string, { skill, steps }: FlowSettings, folder: string): Iterable<FlowNote> {
  const skillFile = skillFileAmong(namesIn(folder));
  if (!skillFile) {
    const message = `flow "${name}" takes its wording from ${skill}, which has no SKILL.md`;
    yield { rule: 'flow-missing-skill', keys: ['skill'], message, fix: "Name the skill's folder." };
  }
  const written = namesIn(join(folder, 'steps')).flatMap((file) => /^(.+)\.md$/.exec(file)?.[1] ?? []);
  const unused = written.filter((id) => !steps.some((step) => step.id === id));
  const needsSkeleton = skillFile && steps.some(({ section }) => section);
  const lines = needsSkeleton ? readTextFile(join(folder, skillFile)).text.split('\n').map(plainTitle) : [];
  for (const [i, { id, section }] of steps.entries()) {
    if (section) {
      const message = `step "${id}" of flow "${name}" names the section "${section}", which SKILL.md does not have`;
      const fix = 'Give the heading as it stands there.';
      if (!lines.some((line) => line.includes(section)))
        yield { rule: 'flow-missing-step', keys: ['steps', i, 'section'], message, fix };
      continue;
    }
    if (written.includes(id) && existsSync(stepFile(folder, id))) continue;
    const [nearest] = nearestNames(id, unused);
    yield {
      rule: 'flow-missing-step',
      keys: ['steps', i, 'id'],
      message: `step "${id}" of flow "${name}" has no file steps/${id}.md in ${skill}`,
      fix: nearest ? `Did you mean ${nearest}?` : "Write the step's wording there.",
    };
  }
}

function* orderNotes(name: string, { steps }: FlowSettings): Iterable<FlowNote> {
  const reached = steps[0] ? reachableFrom(steps, steps[0]) : new Set();
  for (const [i, step] of steps.entries()) {
    const keys = ['steps', i, 'id'];
    if (!reached.has(step)) {
      const message = `no run of flow "${name}" can reach step "${step.id}"`;
      yield {
        rule: 'flow-unreachable-step',
        keys,
        message,
        fix: 'Name it in a `next`, or remove it.',
      };
    } else if (![...reachableFrom(steps, step)].some((later) => exitsOf(steps, later).some(({ to }) => !to))) {
      const message = `a run of flow "${name}" that reaches step "${step.id}" can never finish`;
      yield { rule: 'flow-dead-end', keys, message, fix: 'Give its loop a branch with `to: end`.' };
    }
  }
}

function* branchNotes(
  name: string,
  { steps }: FlowSettings,
  config: Config,
  tools: readonly Tool[],
): Iterable<FlowNote> {
  const reads = (id: string) => effectOf(id, config, tools) === 'read';
  for (const [i, step] of steps.entries()) {
    const { by } = endingOf(step, reads);
    const always = step.next?.findIndex(({ when, choice }) => !when && !choice) ?? -1;
    for (const [j, { when = '', choice }] of step.next?.entries() ?? []) {
      const readsCall = /(?<![\w.])(?:args|result)\b/.test(when.replace(/"[^"]*"|'[^']*'/g, ''));
      const why =
        (always !== -1 && j > always && 'an earlier branch is always taken') ||
        (by !== 'call' && readsCall && 'the step ends on no call, so there is no `args` or `result`') ||
        (by === 'call' && choice && "the step ends on a call, and not on the model's word");
      if (!why) continue;
      const message = `a branch of step "${step.id}" of flow "${name}" can never be taken: ${why}`;
      yield {
        rule: 'flow-dead-branch',
        keys: ['steps', i, 'next', j],
        message,
        fix: 'Use `when` after a call, and `choice` after a word.',
      };
    }
  }
}

/** A server whose tools are not known is given the benefit of the doubt, as is a host's own tool. */
function isKnown(pattern: string, config: Config, tools: readonly Tool[]): boolean {
  if (pattern.startsWith('host.') || tools.some(({ id }) => matchesGlob(pattern, id))) return true;
  const unlisted = [...config.servers.keys()].filter((server) => !tools.some((tool) => tool.server === server));
  const [head = ''] = pattern.split('*');
  return unlisted.some((server) => head.startsWith(`${server}.`) || (head !== pattern && server.startsWith(head)));
}

function* toolNotes(name: string, { steps }: FlowSettings, config: Config, tools: readonly Tool[]): Iterable<FlowNote> {
  const servers = [...config.servers.keys(), ...tools.map(({ server }) => server)];
  for (const [i, step] of steps.entries()) {
    const entries = step.tools.map(({ tool }, j): [string, KeyPath] => [tool, ['tools', j]]);
    if (step.until && !waitsForPerson(step)) entries.push([step.until.tool, ['until']]);
    for (const [tool, keys] of entries) {
      if (tool.startsWith('!') || isKnown(tool, config, tools)) continue;
      const [nearest] = nearestNames(
        tool,
        tools.map(({ id }) => id),
      );
      // With no servers of its own, a config serves hooks alone, and the host's servers are not known here.
      const mayBeDirect = tool.includes('.') && servers.length === 0;
      yield {
        rule: 'flow-unknown-tool',
        doubtful: mayBeDirect,
        keys: ['steps', i, ...keys],
        message: `step "${step.id}" of flow "${name}" names ${tool}, which no known server has`,
        fix: nearest
          ? `Did you mean ${nearest}?`
          : 'Write it as server.tool or host.Name. For a server that a host reaches directly, pass its tools with --from.',
      };
    }
  }
}

/** A step that waits for a write which only another step admits. */
function* deadlockNotes(
  name: string,
  { steps }: FlowSettings,
  config: Config,
  tools: readonly Tool[],
): Iterable<FlowNote> {
  for (const [i, { id, until, tools: own }] of steps.entries()) {
    if (!until || entriesFor(own, until.tool).length > 0) continue;
    const effect = effectOf(until.tool, config, tools);
    const owner = steps.find((step) => entriesFor(step.tools, until.tool).some(({ when }) => !when));
    if (!owner || effect === undefined || effect === 'read') continue;
    const message = `step "${id}" of flow "${name}" ends on ${until.tool}, which only step "${owner.id}" admits`;
    const fix = "Add it to this step's `tools`.";
    yield { rule: 'flow-dead-end', keys: ['steps', i, 'until'], message, fix };
  }
}

/** A step that waits for an irreversible call which an earlier step has made. */
function* spentNotes(name: string, { steps }: FlowSettings, config: Config): Iterable<FlowNote> {
  function awaited({ until, tools }: Step): string | undefined {
    const tool = until?.tool ?? (tools.length === 1 ? tools[0]?.tool : undefined);
    return tool && entriesFor(tools, tool).length > 0 ? tool : undefined;
  }
  for (const [i, step] of steps.entries()) {
    const tool = awaited(step);
    if (!tool || tool.includes('*') || toolFields(config, tool).effect !== 'irreversible') continue;
    const earlier = steps.find(
      (other) => other !== step && awaited(other) === tool && reachableFrom(steps, other).has(step),
    );
    if (!earlier) continue;
    const message = `step "${step.id}" of flow "${name}" ends on ${tool}, which is irreversible and which step "${earlier.id}" has called`;
    const fix = 'A run calls it once. Make it a write with a `once` rule, or use two flows.';
    yield { rule: 'flow-dead-end', keys: ['steps', i, 'id'], message, fix };
  }
}

/** An approval ends its step, so it holds up none of that step's own tools. Another write may be the draft to approve. */
function* approvalNotes(
  name: string,
  { steps }: FlowSettings,
  config: Config,
  tools: readonly Tool[],
): Iterable<FlowNote> {
  const actsUnasked = (id: string) => effectOf(id, config, tools) === 'irreversible' && !needsPerson(id, config);
  for (const [i, step] of steps.entries()) {
    const early = step.tools.filter((entry) => !isExclusion(entry) && actsUnasked(entry.tool));
    if (!waitsForPerson(step) || early.length === 0) continue;
    const message = `step "${step.id}" of flow "${name}" admits ${early.map(({ tool }) => tool).join(', ')} before its approval`;
    const fix = 'Move what needs the approval to the next step, or give it `ask: true`.';
    yield { rule: 'flow-acts-unapproved', keys: ['steps', i, 'tools'], message, fix };
  }
}

function* ungatedNotes(config: Config, tools: readonly Tool[]): Iterable<FlowNote> {
  const steps = [...config.flows.values()].flatMap((flow) => flow.steps);
  const isGated = (id: ToolId) => steps.some((step) => entriesFor(step.tools, id).length > 0);
  for (const [key, { effect }] of config.tools) {
    if (effect !== 'irreversible') continue;
    const known = tools.map(({ id }) => id).filter((id) => matchesGlob(key, id));
    for (const id of known.length > 0 ? known : [key]) {
      if (toolFields(config, id).effect !== 'irreversible' || isGated(id) || needsPerson(id, config)) continue;
      // Without the server's tools, a glob may be wholly gated by ids.
      if (id.includes('*') && steps.some((step) => step.tools.some(({ tool }) => matchesGlob(id, tool)))) continue;
      yield {
        rule: 'ungated-irreversible',
        doubtful: config.flows.size === 0,
        keys: ['tools', key, 'effect'],
        message: `${id} is irreversible, but no step gates it and no person must approve it`,
        fix: "List it under a step's `tools`, or give it `ask: true`.",
      };
    }
  }
}

/** Checks the flows of a config against their skills' files and against whatever tools are known. */
export function lintFlows(config: Config, tools: readonly Tool[] = [], home: string = homeFolder({})): Finding[] {
  const inFlows = [...config.flows].flatMap(([name, flow]) =>
    [
      ...wordingNotes(name, flow, skillFolder(flow.skill, config.dir, home)),
      ...orderNotes(name, flow),
      ...branchNotes(name, flow, config, tools),
      ...deadlockNotes(name, flow, config, tools),
      ...spentNotes(name, flow, config),
      ...approvalNotes(name, flow, config, tools),
      ...toolNotes(name, flow, config, tools),
    ].map((note) => ({ ...note, keys: ['flows', name, ...note.keys] })),
  );
  return [...inFlows, ...referenceNotes(config), ...ungatedNotes(config, tools)].map(
    ({ rule, doubtful, keys, ...note }) => ({
      rule,
      severity: severityOf(rule, doubtful),
      ...note,
      ...config.placeOf(keys),
    }),
  );
}
