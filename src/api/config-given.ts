import { type Config, defineConfig, loadConfig } from '../config/load.ts';
import { type SettingsInput as Accepted, configJsonSchema as jsonSchema } from '../config/schema.ts';
import type { SettingsInput } from './settings.ts';

/** The path of a tare.yaml, or the same settings as an object. Either counts as trusted. */
export type ConfigGiven = string | SettingsInput;

/** This compiles only while the written type and the schema take the same settings. */
const accepted = (settings: Required<SettingsInput>): Required<Accepted> => settings;
accepted satisfies (settings: Required<Accepted>) => Required<SettingsInput>;

export const configOf = (given: ConfigGiven, dir?: string): Config =>
  typeof given === 'string' ? loadConfig(given) : defineConfig(given, dir);

/** The JSON Schema of tare.yaml, for editors. */
export const configJsonSchema = (): {
  title: string;
  properties?: Record<string, unknown>;
  [keyword: string]: unknown;
} => jsonSchema();
