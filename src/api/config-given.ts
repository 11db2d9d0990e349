import { type Config, defineConfig, loadConfig } from '../config/load.ts';
import type { SettingsInput } from '../config/schema.ts';

/** The path of a tare.yaml, or the same settings as an object. Either counts as trusted. */
export type ConfigGiven = string | SettingsInput;

export const configOf = (given: ConfigGiven, dir?: string): Config =>
  typeof given === 'string' ? loadConfig(given) : defineConfig(given, dir);
