// Measures the table of the host that is installed: in an empty home and project, against the stand-in model.

import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { TareError } from '../../../core/errors.ts';
import { asText, valueAt } from '../../../core/json.ts';
import { builtEntry } from '../../../core/locations.ts';
import { withTemporaryFolder } from '../../../core/temporary-folder.ts';
import type { MeasuredHost, MeasuredRequest } from '../../../hosts/measured-host.ts';
import type { Measuring, RunSetup } from '../../../hosts/measuring.ts';
import type { ModelRequest } from '../../../hosts/model-apis/model-api.ts';
import { measuredModel } from '../../../hosts/own-load.ts';
import type { Probing } from '../../../hosts/probing.ts';
import { mergeDeep } from '../../../hosts/reading/values.ts';
import { discoverHost } from '../../../hosts/registry.ts';
import { bareEnvironment } from '../../../hosts/run-host.ts';
import type { HostSetup, Site } from '../../../hosts/setup.ts';
import type { Counter } from '../../../tokens/counter.ts';
import { captureRequest } from './capture.ts';
import { type OwnedTexts, plainRequest, profileOf, textsByOwner } from './differences.ts';

const RUN_TIMEOUT_MS = 60_000;
const MOST_RUNS_AT_ONCE = 6;
const EMPTY_REPOSITORY = { '.git/HEAD': 'ref: refs/heads/main\n', '.git/objects/.keep': '', '.git/refs/.keep': '' };

export interface TableJob {
  setup: HostSetup;
  probing: Probing;
  measuring: Measuring;
  version: string;
  /** Undefined for the host's default. */
  model: string | undefined;
  /** The tools that a change may switch off. */
  switchable: readonly string[];
  counter: Counter;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** Writes a home and a project into `folder`. */
export function stageHost(setup: HostSetup, measuring: Measuring, way: RunSetup, folder: string): Site {
  const [home, dir] = [join(folder, 'home'), join(folder, 'project')];
  const { base = {} } = measuring;
  const server = [process.execPath, builtEntry('empty-server'), String(way.servers)] as const;
  const files = {
    ...measuring.files(mergeDeep(base.settings ?? {}, way.settings ?? {}), way.servers && server),
    ...way.files,
    ...(way.repository && EMPTY_REPOSITORY),
  };
  mkdirSync(dir);
  for (const [name, text] of Object.entries(files)) {
    const path = name.startsWith('~/') ? join(home, name.slice(2)) : join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const { TARE_SYSTEM_ROOT } = setup.site.env;
  const env = { ...bareEnvironment(setup.site, home), TARE_SYSTEM_ROOT, TMPDIR: folder, ...base.env, ...way.env };
  return { dir, env, platform: setup.site.platform, releases: setup.site.releases };
}

/** The stand-in is the host's proxy too, and serves no other address, so that a new home downloads and reports nothing. */
const offline = ({ probing, measuring }: TableJob): Probing => ({
  ...probing,
  launch(run) {
    const launch = probing.launch(run);
    const { origin } = new URL(run.url);
    const args = launch.args.filter((arg) => !measuring.withoutArgs?.includes(arg));
    return { ...launch, args, env: { ...launch.env, HTTPS_PROXY: origin, https_proxy: origin } };
  },
});

/** The folder's random name, a session's id and the time would count as differences between runs. */
const withoutChance = (request: string, folder: string) =>
  request
    .replaceAll(folder, 'user')
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/g, '0f8fad5b-d9cb-469f-a165-70867728950e')
    .replace(/(?<=\d{4}-\d\d-\d\dT)[\d:.]+/g, '00:00:00.000');

function requestUnder(
  job: TableJob,
  way: RunSetup,
  stop: AbortSignal,
): Promise<Pick<ModelRequest, 'model' | 'texts' | 'tools' | 'body'>> {
  return withTemporaryFolder(async (folder) => {
    const staged = discoverHost(job.setup.host, stageHost(job.setup, job.measuring, way, folder), job.model);
    const obstacle = job.probing.obstacle(staged);
    if (obstacle) throw new TareError('refused', `${obstacle.keys.join('.')} could send it to a real model`, obstacle);
    // By this signal, a slow run is not taken for a switch that the host rejects.
    const signal = AbortSignal.any([stop, AbortSignal.timeout(RUN_TIMEOUT_MS)]);
    const request = await captureRequest(offline(job), staged, { timeoutMs: 2 * RUN_TIMEOUT_MS, signal });
    return JSON.parse(withoutChance(JSON.stringify(request), basename(folder)));
  });
}

/** The switches that are known to change more than the one tool that they are named for. */
function withSideEffects({ profiles }: MeasuredHost): Set<string> {
  const texts = Object.values(profiles).flatMap(({ prompt, tools }) => [prompt, ...Object.values(tools)]);
  const tools = Object.values(profiles).flatMap(({ tools }) => Object.values(tools));
  return new Set([
    ...texts.flatMap(({ changes = [] }) => changes.flatMap(({ by }) => by)),
    ...tools.flatMap(({ removedBy = [], onlyWith = [] }) => [...removedBy, ...onlyWith]),
  ]);
}

/** The request under each switch, in their order. One that keeps the host from starting is left out. */
async function runSwitches(job: TableJob, switches: readonly [string, RunSetup][], stop: AbortSignal) {
  const requests = new Map<string, OwnedTexts | undefined>(switches.map(([name]) => [name, undefined]));
  const waiting = switches.values();
  const failure = new AbortController();
  let done = 0;
  job.onProgress?.(done, switches.length);
  async function work(): Promise<void> {
    for (const [name, way] of waiting) {
      try {
        const request = await requestUnder(job, way, AbortSignal.any([stop, failure.signal]));
        requests.set(name, textsByOwner(request, job.measuring.split));
      } catch (error) {
        if (!(error instanceof TareError)) return failure.abort(error);
      }
      job.onProgress?.(++done, switches.length);
    }
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), MOST_RUNS_AT_ONCE) }, work));
  failure.signal.throwIfAborted();
  return new Map([...requests].flatMap(([name, texts]) => (texts ? [[name, texts] as const] : [])));
}

/** These runs have no terminal. What a terminal adds is taken from the shipped table, but for tools that were sent anyway. */
function interactivePart(shipped: MeasuredRequest | undefined, measured: MeasuredRequest): MeasuredRequest | undefined {
  if (!shipped) return undefined;
  const missing = Object.entries(shipped.tools).filter(([name]) => !(name in measured.tools));
  return { prompt: { tokens: shipped.prompt.tokens }, tools: Object.fromEntries(missing) };
}

/** A table of one model, which stands for every name. It throws where the host sends no request as it comes. */
export async function measureTable(job: TableJob): Promise<MeasuredHost> {
  const { measuring, version, model, counter, signal = new AbortController().signal } = job;
  const { shipped, split, effortAt } = measuring;
  const request = await requestUnder(job, {}, signal);
  const needed = new Set([...withSideEffects(shipped), ...job.switchable.map((tool) => `tool:${tool}`)]);
  const switches = Object.entries(measuring.switches(plainRequest(request, version, split))).filter(
    ([name]) => !name.startsWith('tool:') || needed.has(name),
  );
  const switched = await runSwitches(job, switches, signal);
  const profile = profileOf(textsByOwner(request, split), switched, (text) => counter.count(text));
  const known = measuredModel(shipped, request.model);
  const interactive = interactivePart(shipped.profiles[known?.profile ?? '']?.interactive, profile);
  const entry = {
    profile: request.model,
    window: known?.window,
    effort: effortAt && asText(valueAt(request.body, effortAt)),
  };
  return {
    version,
    settings: Object.fromEntries(switches.flatMap(([name, { setting }]) => (setting ? [[name, setting]] : []))),
    aliases: { ...shipped.aliases, [model ?? 'default']: request.model },
    models: { [request.model]: entry, other: entry },
    profiles: { [request.model]: { ...profile, interactive } },
  };
}
