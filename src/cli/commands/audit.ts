import { InvalidArgumentError, Option } from 'commander';
import { isSnapshot, snapshotJson } from '../../catalog/saved.ts';
import { parseTokenAmount } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile, writeFileAtomic } from '../../core/files.ts';
import { type JsonObject, stringifyJson } from '../../core/json.ts';
import { homeFolder } from '../../core/locations.ts';
import type { GrowthLimit } from '../../features/audit/against/compare.ts';
import type { Audit } from '../../features/audit/audit.ts';
import type { Stopping } from '../../features/audit/listing.ts';
import { type SourceAdvice, sourceAdvice } from '../../features/audit/source-advice.ts';
import { catalogsOf, type Survey } from '../../features/audit/survey.ts';
import { billLines } from '../../features/audit/terminal/bill-lines.ts';
import { sourceLines } from '../../features/audit/terminal/source-lines.ts';
import { isOmission } from '../../features/audit/verdicts.ts';
import { type AdvisedOptions, advisedBill } from '../../features/report/advised-bill.ts';
import { firstScreen } from '../../features/report/first-screen.ts';
import { HOST_IDS } from '../../hosts/registry.ts';
import { paragraphs } from '../../render/layout.ts';
import { plural } from '../../render/terminal.ts';
import { consentAtTerminal } from '../audit/consent.ts';
import { interruptible } from '../audit/interrupt.ts';
import { showProgress } from '../audit/progress.ts';
import { usageForAudit } from '../audit/usage-section.ts';
import { type ConfigFlags, commandNamed, durationFlag, repeated, tokenAmountFlag, withConfigFlags } from '../flags.ts';
import { paint, print, printJson, terminalColumns, warn } from '../output.ts';
import { mayReplace } from '../own-files.ts';

interface Flags extends ConfigFlags {
  host?: string[];
  from?: string[];
  role?: string;
  against?: string;
  maxGrowth?: GrowthLimit;
  markdown?: boolean;
  request?: string;
  tokenizer?: string;
  model?: string;
  profile?: string;
  officialCount?: boolean;
  window?: number;
  budget?: number;
  timeout?: number;
  save?: string;
  probe?: boolean;
  saveRequest?: string;
  html?: string;
  detail?: boolean;
  json?: boolean;
}

function growthFlag(text: string): GrowthLimit {
  const [, percent] = /^(\d+(?:\.\d+)?) ?%$/.exec(text) ?? [];
  const tokens = text === '0' ? 0 : parseTokenAmount(text);
  if (percent !== undefined) return { share: Number(percent) / 100 };
  if (tokens !== undefined) return { tokens };
  throw new InvalidArgumentError('Give a share such as 5%, or tokens such as 500.');
}

const parser = () =>
  withConfigFlags(
    commandNamed('audit')
      .argument('[dir]', "the project's folder (default: this one)")
      .option('--host <id>', `only this host; may be repeated: ${HOST_IDS.join(', ')}`, repeated)
      .option('--from <file>', 'weigh saved tools and start no server; may be repeated', repeated)
      .option('--role <name>', 'weigh what the gateway lists for this role of tare.yaml')
      .addOption(
        new Option('--against <file|ref>', 'show what changed since saved tools, or since a git ref').conflicts([
          'role',
          'request',
          'probe',
          'save',
          'html',
        ]),
      )
      .option('--max-growth <limit>', 'with --against, exit with 1 past this growth: 5% or 500', growthFlag)
      .addOption(new Option('--markdown', 'with --against, print Markdown').conflicts('json'))
      .option('--request <file>', "weigh the body of a request to Anthropic's, OpenAI's or Gemini's API")
      .option('--tokenizer <name>', "o200k_base (default), cl100k_base, or a local model's tokenizer.json")
      .option('--model <id>', 'the model that the host runs: adds its window, its prices and, for Claude, an estimate')
      .option('--profile <name>', 'the profile that DSH is started with, such as sdk-minimal')
      .option('--official-count', "send what is counted to Anthropic's API for its count; needs ANTHROPIC_API_KEY")
      .option('--window <tokens>', 'say whether it fits a context window, such as 32k', tokenAmountFlag)
      .option('--budget <tokens>', 'exit with 1 where a host sends more on each turn', tokenAmountFlag)
      .option('--timeout <duration>', 'how long each server has to list its tools (default: 15s)', durationFlag)
      .option('--save <file>', 'write the listed tools as a snapshot, for --from')
      .option('--probe', 'measure: run each installed host once against a stand-in model, at no cost')
      .option('--save-request <file>', 'with --probe, write the requests as they were sent')
      .option('--html <file>', 'also write a report that works offline')
      .option('--detail', 'show every tool, family and file')
      .option('--json', 'print one JSON object'),
  );

/** Where every server failed, an empty snapshot would only replace a good one. */
function saveSnapshot(path: string, survey: Survey): boolean {
  const catalogs = catalogsOf(survey);
  const incomplete = survey.findings.some(isOmission);
  if (incomplete && catalogs.length === 0) {
    warn(`no server could be listed, so ${path} was not written`);
    return false;
  }
  writeFileAtomic(path, snapshotJson(catalogs));
  const tools = plural(catalogs.flatMap(({ tools }) => tools).length, 'tool');
  const lacks = incomplete ? '; it lacks what could not be listed' : '';
  warn(`saved ${tools} of ${plural(catalogs.length, 'server')} to ${path}${lacks}`);
  return true;
}

/** Saved tools with no host and no role are taken to be weighed by their author. */
function adviceForAuthor({ surveyed, counters }: Audit, { from, host, role }: Flags): SourceAdvice[] | undefined {
  if (!from || host || role !== undefined) return undefined;
  return catalogsOf(surveyed).map((catalog) => sourceAdvice(catalog, counters.counter));
}

/** The flags that the first screen can answer. Any other asks for the whole report. */
const FIRST_SCREEN_FLAGS = ['host', 'config', 'trust', 'timeout', 'probe', 'window'];

async function auditAndPrint(
  dir: string | undefined,
  flags: Flags,
  isBare: boolean,
  stopping: Required<Stopping>,
): Promise<number> {
  const { host, timeout, save, saveRequest, html, detail = false, json, against, ...options } = flags;
  const { env } = process;
  const requests: JsonObject = {};
  const columns = terminalColumns(80);
  const view = { paint, columns, detail, cwd: process.cwd(), home: homeFolder(env) };
  const auditOptions: AdvisedOptions = {
    ...options,
    dir,
    env,
    hosts: host,
    timeoutMs: timeout,
    ...stopping,
    consent: consentAtTerminal,
    onProgress: showProgress,
    onProbe: (name) => warn(`running ${name} against a stand-in model`),
    onRequest: (id, request) => Object.assign(requests, { [id]: request }),
    warn,
  };
  if (against !== undefined)
    return (await import('../audit/against.ts')).auditAgainst({ ...flags, against }, auditOptions, view);
  // A probe runs the host, which a signal must end first.
  const advised = await (flags.probe ? stopping.guarded : stopping.killable)(() => advisedBill(auditOptions));
  const { bill, surveyed } = advised;
  const unsaved = save !== undefined && !saveSnapshot(save, surveyed);
  if (saveRequest !== undefined) writeFileAtomic(saveRequest, `${stringifyJson({ version: 1, requests }, 2)}\n`, 0o600);
  const { usage, lines } = await stopping.killable(() => usageForAudit(advised, flags));
  const source = adviceForAuthor(advised, flags);
  if (json) printJson({ ...bill, usage, source });
  else if (isBare && Object.keys(flags).every((flag) => FIRST_SCREEN_FLAGS.includes(flag)))
    print(firstScreen(advised, view));
  else print([...paragraphs(sourceLines(source ?? [], view), billLines(bill, view)), ...lines]);
  return unsaved || bill.findings.some(({ severity }) => severity === 'error') ? 1 : 0;
}

function checkTargets({ save, saveRequest }: Flags): void {
  if (save !== undefined) mayReplace(save, '--save', 'a snapshot that this tare reads', () => isSnapshot(save));
  if (saveRequest !== undefined)
    mayReplace(
      saveRequest,
      '--save-request',
      'a saved request',
      () => Object.keys(JSON.parse(readTextFile(saveRequest).text)).join() === 'version,requests',
    );
}

/** `isBare` is set where no command was named. */
export async function run(argv: string[], isBare = false): Promise<number> {
  const command = parser().parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  if (flags.saveRequest !== undefined && !flags.probe) throw new TareError('usage', '--save-request needs --probe.');
  if (flags.against === undefined && (flags.maxGrowth || flags.markdown))
    throw new TareError('usage', '--max-growth and --markdown need --against.');
  checkTargets(flags);
  return interruptible((stopping) => auditAndPrint(command.args[0], flags, isBare, stopping));
}
