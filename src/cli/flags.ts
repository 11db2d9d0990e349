import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration, parseTokenAmount } from '../core/amounts.ts';
import { maskOutput } from '../core/secrets.ts';
import { inert } from '../core/text.ts';
import { COMMANDS, type CommandName } from './command-list.ts';

/** A parser for one command's arguments. Wrong usage throws, and ends in exit 2. */
export const commandNamed = (name: CommandName): Command =>
  new Command(`tare ${name}`)
    .description(`${COMMANDS[name].summary}.`)
    .exitOverride()
    .configureOutput({
      outputError: (message, write) => write(inert(maskOutput(message.replace(/^error: /, 'tare: ')))),
    });

export interface ConfigFlags {
  config?: string;
  trust?: boolean;
}

export const withConfigFlags = (command: Command): Command =>
  command
    .option('--config <file>', 'the config to use (default: the nearest tare.yaml upward)')
    .option('--trust', "run what the project's own files name, without asking");

export interface CallerFlags {
  role?: string;
  scopes?: string[];
}

export const withCallerFlags = (command: Command): Command =>
  command
    .option('--role <name>', 'use only the tools of this role')
    .option('--scopes <a,b>', 'use only tools within these scopes (default: all)', commaList);

export const commaList = (value: string): string[] => value.split(/[\s,]+/).filter(Boolean);

/** For a flag that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const positive = (parse: (value: string) => number | undefined, expected: string) => (value: string) => {
  const parsed = parse(value);
  if (parsed === undefined || !(parsed > 0)) throw new InvalidArgumentError(`Expected ${expected}.`);
  return parsed;
};

export const tokenAmountFlag = positive(parseTokenAmount, 'a number of tokens such as 4000 or 4k');
export const durationFlag = positive(parseDuration, 'a duration such as 30s, 24h or 7d');
export const countFlag = positive(
  (value) => (/^\d+$/.test(value) ? Number(value) : undefined),
  'a whole number from 1',
);

export const keepAliveFlag = (): Option =>
  new Option(
    '--keep-alive <duration>',
    'keep the servers running for later commands, until they were idle this long',
  ).argParser(durationFlag);
