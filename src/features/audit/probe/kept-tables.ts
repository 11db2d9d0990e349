// The tables that were measured on this machine, by host, version and model.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeFileAtomic } from '../../../core/files.ts';
import { hashJson, type Json, stringifyJson } from '../../../core/json.ts';
import { tareHome } from '../../../core/locations.ts';
import type { MeasuredHost } from '../../../hosts/measured-host.ts';
import type { Measuring } from '../../../hosts/measuring.ts';
import type { HostSetup } from '../../../hosts/setup.ts';

const FORMAT = 1;

const names = z.array(z.string());
const text = z.object({ tokens: z.number(), changes: z.array(z.object({ tokens: z.number(), by: names })).optional() });
const request = z.object({
  prompt: text,
  tools: z.record(z.string(), text.extend({ removedBy: names.optional(), onlyWith: names.optional() })),
});
const model = z.object({
  profile: z.string(),
  window: z.number().optional(),
  effort: z.string().optional(),
});
const keptTable = z.object({
  version: z.literal(FORMAT),
  table: z.object({
    version: z.string(),
    settings: z.record(z.string(), z.object({ keys: names, value: z.custom<Json>() })),
    aliases: z.record(z.string(), z.string()),
    models: z.record(z.string(), model),
    profiles: z.record(z.string(), request.extend({ interactive: request.optional() })),
  }),
});

/** Undefined for the host's default. */
export const modelToMeasure = (setup: HostSetup, measuring: Measuring): string | undefined =>
  measuring.model?.(setup) ?? setup.model;

export function tablePath(setup: HostSetup, measuring: Measuring, version: string): string {
  const key = hashJson([FORMAT, version, modelToMeasure(setup, measuring) ?? null]).slice(0, 16);
  return join(tareHome(setup.site.env), 'host-tables', `${setup.host}-${key}.json`);
}

/** Undefined where there is none, or it cannot be used: it is then measured again. */
export function readTable(path: string): MeasuredHost | undefined {
  try {
    return keptTable.parse(JSON.parse(readFileSync(path, 'utf8'))).table;
  } catch {
    return undefined;
  }
}

export const keepTable = (path: string, table: MeasuredHost): void =>
  writeFileAtomic(path, stringifyJson({ version: FORMAT, table }));
