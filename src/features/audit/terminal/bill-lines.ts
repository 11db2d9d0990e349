import { formatCount } from '../../../core/amounts.ts';
import {
  clip,
  note,
  paragraphs,
  shortPath,
  shortPlace,
  type TerminalView,
  titled,
  wrap,
} from '../../../render/layout.ts';
import { savingColumns } from '../../../render/savings.ts';
import { type Cell, plural } from '../../../render/terminal.ts';
import type { Bill, BillFinding, Choice, GatewayBill, HostBill } from '../bill.ts';
import { subtotal } from '../totals.ts';
import { isIncomplete } from '../verdicts.ts';
import { detailLines, toolLines } from './cost-table.ts';
import { answerLines } from './summary.ts';

const ADVICE_SHOWN = 4;
const ROLES_SHOWN = 3;

/** The answer says these already. */
const SAID_ABOVE = new Set(['over-window']);

const sentence = (text: string) => (/[.?!]$/.test(text) ? text : `${text}.`);

function findingText(finding: BillFinding, view: TerminalView): string {
  const place = shortPlace(finding, view);
  return [place && `${place}:`, sentence(finding.message), finding.fix].filter(Boolean).join(' ');
}

export function problemLines(findings: readonly BillFinding[], view: TerminalView): string[] {
  const problems = findings.filter(({ rule, saves }) => saves === undefined && !SAID_ABOVE.has(rule));
  return problems.flatMap((finding) => {
    const { severity } = finding;
    const label = { error: 'error', warn: 'warning', info: 'note' }[severity];
    const [first = '', ...rest] = wrap(findingText(finding, view), view, `${label}: `);
    const style = severity === 'error' ? 'red' : severity === 'warn' ? 'yellow' : 'dim';
    return [view.paint(style, label) + first.slice(label.length), ...rest];
  });
}

function adviceLines(findings: readonly BillFinding[], partial: boolean, view: TerminalView): string[] {
  const advice = findings.filter(({ saves }) => saves !== undefined);
  if (advice.length === 0) {
    const verdict = partial
      ? 'Nothing is worth doing about what could be weighed.'
      : 'Nothing is worth doing: no change would save enough.';
    return [
      view.paint('bold', 'What to do'),
      `  ${verdict}`,
      "  `tare tune` shows any trade-offs, such as doing without a host's own tool.",
    ];
  }
  const shown = advice.slice(0, view.detail ? undefined : ADVICE_SHOWN);
  const { figures, legend } = savingColumns(shown);
  const column = Math.max(...figures.map(({ length }) => length)) + 2;
  const lines = shown.flatMap((finding, i) => {
    const lead = (figures[i] ?? '').padStart(column);
    const [first = '', ...rest] = wrap(findingText(finding, view), view, `${lead}  `);
    return [view.paint('green', lead) + first.slice(lead.length), ...rest];
  });
  const more = advice.length - shown.length;
  const heading = view.paint('bold', 'What to do') + view.paint('dim', ` (${legend})`);
  return [heading, ...lines, ...(more > 0 ? note(`${more} more with --detail.`, view) : [])];
}

function choiceLabel({ name, role, listed }: Choice): string {
  if (name === 'current') return 'as it is';
  if (name !== 'static') return `gateway, ${name}`;
  return role === undefined
    ? `gateway, a role of ${plural(listed, 'average tool')}`
    : `gateway, role ${clip(role, 24)}`;
}

function choiceLines({ choices }: HostBill, view: TerminalView): string[] {
  const roles = choices.filter(({ name }) => name === 'static').slice(view.detail ? choices.length : ROLES_SHOWN);
  const trips = ({ name, extraRoundTrips }: Choice) =>
    extraRoundTrips === 0 ? 'none' : `${extraRoundTrips} to find a tool${name === 'code' ? '; chains calls' : ''}`;
  const rows = choices
    .filter((choice) => !roles.includes(choice))
    .map((choice) => [choiceLabel(choice), choice.everyTurn, trips(choice)]);
  return rows.length > 0
    ? titled(['Choices, were all servers moved', 'each turn', 'extra round trips'], rows, view)
    : [];
}

/** The host's own tools and the parts of its prompt that a setting removes, dearest first. */
function ownPartLines({ items }: HostBill, view: TerminalView): string[] {
  const parts = items.flatMap(({ parts = [] }) => parts).filter(({ everyTurn }) => everyTurn > 0);
  const rows = parts
    .sort((a, b) => b.everyTurn - a.everyTurn)
    .map(({ name, tool, everyTurn }) => [tool ? `tool ${name}` : name, everyTurn]);
  return view.detail && rows.length > 0 ? titled(['Its own prompt and tools', 'each turn'], rows, view) : [];
}

/** Without `tables`, only the answer, the problems and the advice. */
function hostLines(host: HostBill, bill: Bill, view: TerminalView, tables: boolean): string[] {
  const findings = bill.findings.filter((finding) => finding.host === host.id);
  if (host.items.length === 0 && isIncomplete(bill, host.id)) {
    return paragraphs([view.paint('bold', `${host.name}: nothing could be weighed`)], problemLines(findings, view));
  }
  return paragraphs(
    answerLines(host, bill, view),
    problemLines(findings, view),
    tables ? toolLines(host.items, view) : [],
    ownPartLines(host, view),
    view.detail ? detailLines(host.items, view) : [],
    adviceLines(findings, isIncomplete(bill, host.id), view),
    tables ? choiceLines(host, view) : [],
  );
}

function gatewayLines({ path, roles, items, usedBy }: GatewayBill, view: TerminalView): string[] {
  if (roles.length === 0) return [];
  const { count, tokens } = subtotal(path, items);
  const headline = `${shortPath(path, view)} has ${plural(count, 'tool')} behind the gateway, ${formatCount(tokens)} tokens in all`;
  const more = roles.some(({ preselected }) => preselected) ? ['+ preselected'] : [];
  const rows = roles.map(({ role, expose, listed, onDemand, tokens, preselected = 0 }): Cell[] => [
    clip(role ?? '(no role)', 24),
    expose,
    listed,
    onDemand,
    tokens,
    ...more.map(() => preselected),
  ]);
  return paragraphs(
    [
      ...wrap(headline, view).map((line) => view.paint('bold', line)),
      ...titled(['It lists for', 'expose', 'listed', 'on demand', 'tokens', ...more], rows, view),
    ],
    view.detail && usedBy.length > 0 ? toolLines(items, view) : [],
  );
}

/** Of several hosts, the heaviest, and each that has servers or advice that no heavier one has. */
function worthShowing(hosts: readonly HostBill[], { findings }: Bill, { detail }: TerminalView): HostBill[] {
  const given = new Set<string>();
  return hosts.filter(({ id, parts }, i) => {
    const advice = findings
      .filter(({ host, saves }) => host === id && saves !== undefined)
      .map(({ rule, path = id, line }) => `${rule} ${path} ${line}`);
    const isNew = advice.some((key) => !given.has(key));
    for (const key of advice) given.add(key);
    return detail || i === 0 || isNew || parts.some(({ kind }) => kind === 'server');
  });
}

function overviewLines(bill: Bill, hosts: readonly HostBill[], view: TerminalView): string[] {
  const lacksOwnPart = ({ parts }: HostBill) => !parts.some(({ kind }) => kind === 'builtin');
  const rows = hosts.map((host): Cell[] => {
    const { id, name, everyTurn, ifAllLoaded, fits } = host;
    const saves = Math.max(0, ...bill.findings.map((finding) => (finding.host === id && finding.saves) || 0));
    const remark = fits === false ? 'does not fit the window' : isIncomplete(bill, id) ? 'incomplete' : '';
    return [
      lacksOwnPart(host) ? `${name} *` : name,
      id,
      everyTurn,
      ifAllLoaded,
      saves > 0 ? formatCount(saves) : '',
      remark,
    ];
  });
  return [
    ...titled(['Hosts', 'id', 'each turn', 'all loaded', 'can save', ''], rows, view, [4]),
    ...(hosts.some(lacksOwnPart) ? note('* Without its own prompt and tools, which were not measured.', view) : []),
    ...note(`Tokens in ${shortPath(bill.tokenizer, view)}. --host ID shows one host with its tools and choices.`, view),
  ];
}

const NO_HOST =
  'Found no files of any host here or in your home folder. --host ID shows what one sends by itself, and --from FILE weighs saved tools.';

/** The bill for a terminal: the heaviest host first, each host's answer before its reasons, and one host's tables. */
export function billLines(bill: Bill, view: TerminalView): string[] {
  const hosts = bill.hosts.toSorted((a, b) => b.everyTurn - a.everyTurn);
  const shown = worthShowing(hosts, bill, view);
  const tabled = shown.find(({ choices }) => choices.length > 0);
  const rule = hosts.length > 1 ? [view.paint('dim', '─'.repeat(view.columns))] : [];
  const elsewhere = bill.findings.filter(({ host }) => !shown.some(({ id }) => id === host));
  const named = elsewhere.map((finding) => {
    const host = finding.path === undefined && hosts.find(({ id }) => id === finding.host);
    return host && !finding.message.includes(host.name)
      ? { ...finding, message: `${host.name}: ${finding.message}` }
      : finding;
  });
  const rest = paragraphs(...bill.gateways.map((gateway) => gatewayLines(gateway, view)), problemLines(named, view));
  return paragraphs(
    hosts.length > 1 ? overviewLines(bill, hosts, view) : [],
    hosts.length === 0 ? wrap(NO_HOST, view) : [],
    ...shown.map((host) => [...rule, ...hostLines(host, bill, view, view.detail || host === tabled)]),
    rest.length > 0 ? [...rule, ...rest] : [],
  );
}
