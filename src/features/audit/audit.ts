import { TareError } from '../../core/errors.ts';
import { type Counter, isEncoding, loadCounter, loadTokenizer } from '../../tokens/counter.ts';
import { isClaude } from '../../tokens/estimates/claude.ts';
import { anthropicKey } from '../../tokens/estimates/official.ts';
import type { Bill, BillFinding, HostBill } from './bill.ts';
import { type Counters, gatewayBill } from './gateway-bill.ts';
import { type WeighedHost, weighSurveyed } from './host-bill.ts';
import { type Counted, estimatedCount, lookUpModel, type PricedModel, reportedCount, unknownsOf } from './model.ts';
import type { ProbeOptions } from './probe/probe.ts';
import { type Survey, survey, underRole } from './survey.ts';
import { judge, judgeRoles, rankFindings } from './verdicts.ts';

export interface AuditOptions extends ProbeOptions {
  /** `o200k_base` (the default), `cl100k_base`, or the path of a tokenizer.json. */
  tokenizer?: string;
  /** The context window in tokens. The default is the model's. */
  window?: number;
  /** The most tokens that a host may send on each turn. */
  budget?: number;
  /** Weighs each host with what the gateway lists for this role, in place of the config's servers. */
  role?: string;
  /** Sends tools, listings and memory to Anthropic's counting endpoint, with the key in `ANTHROPIC_API_KEY`. */
  officialCount?: boolean;
  /** A file with the body of a request to a model, which is weighed in place of any host. */
  request?: string;
}

/** A bill, with what was read and listed for it, and what counted that. */
export interface Audit {
  bill: Bill;
  surveyed: Survey;
  counters: Counters;
}

/** Hosts share most of their texts, and each choice counts them again. */
function remembering({ name, count }: Counter): Counter {
  const known = new Map<string, number>();
  return {
    name,
    count(text) {
      const tokens = known.get(text) ?? count(text);
      known.set(text, tokens);
      return tokens;
    },
  };
}

export async function loadCounters(tokenizer?: string): Promise<Counters> {
  const counter = remembering(await loadTokenizer(tokenizer));
  return { counter, budgets: counter.name === 'o200k_base' ? counter : remembering(await loadCounter()) };
}

function checkOptions({ model, env, officialCount, probe, from, request, hosts, role }: AuditOptions): void {
  if (role !== undefined && (probe || request !== undefined))
    throw new TareError(
      'usage',
      '--role weighs a set-up that may not be installed, so it does not go with --probe or --request.',
    );
  if (request !== undefined && (probe || from?.length || hosts?.length))
    throw new TareError('usage', '--request weighs one file, so it does not go with --host, --from or --probe.');
  if (model?.trim() === '') throw new TareError('usage', '--model needs the id of a model.');
  if (probe && from?.length)
    throw new TareError('usage', '--probe runs a host with its own servers, so it does not go with --from.');
  if (!officialCount) return;
  if (model === undefined || !isClaude(model))
    throw new TareError('usage', 'the official count needs --model with a Claude model.');
  anthropicKey(env);
}

/** Claude's own count. A tokenizer's file is taken to be the model's own, so it needs no estimate. */
async function claudeCount(host: WeighedHost, { counter, budgets }: Counters, options: AuditOptions): Promise<Counted> {
  const { model, officialCount } = options;
  if (model === undefined || !isClaude(model) || !(officialCount || isEncoding(counter.name))) return {};
  const charges = host.chargesIn(budgets);
  return officialCount ? reportedCount(model, charges, options) : { modelCount: estimatedCount(model, charges) };
}

/** Adds what a window and a model say of a host's bill. */
async function underModel(
  host: WeighedHost,
  model: PricedModel | undefined,
  counters: Counters,
  options: AuditOptions,
): Promise<WeighedHost> {
  const { parts, plugins, families, choices, serversOff, items, ...head } = host.bill;
  const window = options.window ?? host.statedWindow ?? model?.window ?? head.window;
  const { modelCount, finding } = await claudeCount(host, counters, options);
  // A window and a price are in the model's own tokens.
  const tokens = modelCount?.tokens ?? head.everyTurn;
  const fit = window === undefined ? {} : { window, fits: tokens <= window, left: window - tokens };
  const cost = model?.costOf(tokens);
  const bill: HostBill = { ...head, ...fit, modelCount, cost, parts, plugins, families, choices, serversOff, items };
  return { ...host, bill, findings: [...host.findings, ...judge(bill, options.budget), ...(finding ? [finding] : [])] };
}

/** A budget cannot vouch for a bill that lacks a server. */
const underBudget = (finding: BillFinding): BillFinding =>
  finding.rule === 'server-failed' || finding.rule === 'server-untrusted' ? { ...finding, severity: 'error' } : finding;

const NOTHING_WEIGHED: BillFinding = {
  rule: 'nothing-weighed',
  severity: 'error',
  message: 'There is no host to hold to the budget.',
};

/**
 * What each host sends on every turn. It starts the user's own servers to list their tools,
 * and a project's only with `trust` or consent. A broken file or server is a finding; wrong options throw a `TareError`.
 */
export async function audit(options: AuditOptions): Promise<Audit> {
  checkOptions(options);
  const counters = await loadCounters(options.tokenizer);
  const { request, role } = options;
  const ofRequest =
    request === undefined ? [] : [(await import('./request-bill.ts')).weighRequest(request, counters.counter)];
  const found: Survey =
    request === undefined
      ? await survey({ ...options, listsConfig: role !== undefined })
      : { hosts: [], gateways: [], findings: [] };
  const surveyed = role === undefined ? found : underRole(found, role, Boolean(options.from?.length));
  const modelId = options.model ?? ofRequest[0]?.bill.model;
  const model = modelId === undefined ? undefined : await lookUpModel(modelId, surveyed.config, Date.now());

  const findings = options.budget === undefined ? [...surveyed.findings] : surveyed.findings.map(underBudget);
  const hosts: HostBill[] = [];
  for (const host of [...ofRequest, ...surveyed.hosts]) {
    const plain = 'bill' in host ? host : await weighSurveyed(host, surveyed.config, counters, options);
    const weighed = await underModel(plain, model, counters, { ...options, model: modelId });
    hosts.push(weighed.bill);
    findings.push(...weighed.findings.map((finding) => ({ ...finding, host: weighed.bill.id })));
  }
  const gateways = await Promise.all(
    surveyed.gateways.map((gateway) => gatewayBill(gateway, surveyed.hosts, counters)),
  );
  findings.push(...gateways.flatMap(judgeRoles));
  if (model) findings.push(...unknownsOf(model, options.window ?? hosts.find(({ window }) => window)?.window));
  if (options.budget !== undefined && hosts.length === 0) findings.push(NOTHING_WEIGHED);
  const bill = {
    tokenizer: counters.counter.name,
    model: model && { id: model.id, window: model.window, prices: model.prices },
    budget: options.budget,
    hosts,
    gateways,
    findings: rankFindings(findings),
  };
  return { bill, surveyed, counters };
}
