import type { JsonObject } from '../core/json.ts';
import type { Measuring } from './measuring.ts';
import type { ModelReply } from './model-apis/model-api.ts';
import type { HostSetup, Setting } from './setup.ts';

export const DUMMY_KEY = 'tare-probe-dummy-key';

export interface ProbeRun {
  setup: HostSetup;
  /** The stand-in's base address. */
  url: string;
  prompt: string;
  /** A private folder that goes when the run ends. */
  folder: string;
  /** Settings that hold for this run over those of the user's files. */
  overrides: JsonObject;
}

export interface ProbeLaunch {
  args: string[];
  /** Over the user's own. */
  env: Record<string, string>;
  /** The folder that the run's own stands in for. The request is billed with that path. */
  standsFor?: string;
}

/** How one host is made to send a turn to the stand-in, with its own settings, keeping no record of it. */
export interface Probing {
  /** The program's name on PATH. */
  command: string;
  /** A setting that the probe cannot override, and that could send the request to a real model. */
  obstacle(setup: HostSetup): Setting | undefined;
  /** It may write into the run's folder. */
  launch(run: ProbeRun): ProbeLaunch;
  /** How `tune` measures a version that tare has no table of. There is one for each major version. */
  measuring?: readonly Measuring[];
  /** A call that only reads this file. Absent where tare cannot make it run a new hook. */
  readCall?(path: string, setup: HostSetup): ModelReply['call'];
  /** Whether `launch` can make these hold. The default is that it can. */
  takesOverrides?(overrides: JsonObject, setup: HostSetup): boolean;
  /** Whether its first request goes out before its servers have connected. */
  serversJoinLate?(setup: HostSetup): boolean;
}

const majorOf = (version: string) => version.split('.')[0];

/** Another major version is another program, with other switches. Where none is known, it is the first. */
export const measuringOf = (probing: Probing | undefined, version: string | undefined): Measuring | undefined =>
  probing?.measuring?.find(({ shipped }) => version === undefined || majorOf(shipped.version) === majorOf(version));
