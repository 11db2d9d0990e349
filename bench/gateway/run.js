// The benchmark proper, inside its namespaces. Usage: node run.js PEERS_FOLDER|- CATALOGS.json
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { direct, here, peers, relay, tare } from './arms.js';
import * as measure from './measures.js';
import { newPlace } from './place.js';

const [peerFolder, catalogFile] = process.argv.slice(2);
const catalogs = JSON.parse(readFileSync(catalogFile, 'utf8'));
const allTools = catalogs.flatMap(({ server, tools }) => tools.map((tool) => ({ ...tool, server })));
const others = peerFolder === '-' ? [] : peers(peerFolder);
const LARGE = 10_000;

/** The echoing server, and one that replays each catalog with its tools `copies` times over. */
function serversOf(copies) {
  const place = newPlace();
  const entry = (...args) => ({ command: process.execPath, args: [here('server.js'), ...args] });
  const copy = (tools, n) => tools.map((tool) => ({ ...tool, name: n ? `${tool.name}_${n}` : tool.name }));
  const replayed = catalogs.map(({ server, tools }, i) => {
    const copied = Array.from({ length: copies }, (_, n) => copy(tools, n)).flat();
    return [server, entry(place.write(`${i}.json`, copied))];
  });
  return { p: entry(), ...Object.fromEntries(replayed) };
}

/** The opening words of 20 descriptions, spread evenly over the catalog. */
const queries = Array.from({ length: 20 }, (_, i) => {
  const { server, name, description = name } = allTools[Math.floor((i * allTools.length) / 20)];
  return { server, name, query: description.split(/\s+/).slice(0, 6).join(' ').slice(0, 60) };
});

const shown = (value, digits = 0) =>
  value === undefined
    ? ''
    : value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });

function printTable(head, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(['', line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n'));
}

const figures = [];
const record = (what, value, digits = 2) => figures.push([what, shown(value, digits)]);

async function sideBySide(servers) {
  const stands = [direct, relay, tare({ resultBudget: 'off' }), ...others].map((arm) => measure.stand(arm, servers));
  const rows = stands.map(({ arm }) => ({ ...arm }));
  const fill = (which, values, as = (value) => value) => {
    for (const [i, each] of which.entries()) Object.assign(rows[stands.indexOf(each)], as(values[i]));
  };
  const [bundling, overHttp] = [stands.filter(({ arm }) => !arm.callsOnly), stands.filter(({ arm }) => arm.http)];

  const { each } = await measure.firstList(bundling, 5);
  fill(bundling, each);
  await measure.running(stands, async (opened) => {
    for (const [i, one] of opened.entries()) {
      if (!one.arm.callsOnly) Object.assign(rows[i], await measure.tokens(one, queries));
    }
    fill(stands, await measure.smallCalls(opened, 40));
    for (const [i, { arm, place }] of opened.entries()) if (arm !== direct) rows[i].megabytes = place.megabytes();
    fill(stands, await measure.megabyteCalls(opened, 31), (largeMs) => ({ largeMs }));
  });
  const rates = await measure.running(
    overHttp,
    (opened) => measure.callsPerSecond(opened, 3),
    ({ arm, place }) => arm.http(place, servers),
  );
  fill(overHttp, rates, (rate) => ({ rate }));

  printTable(
    [
      '',
      'Listed tokens',
      'Tokens to find a tool',
      'First list, ms',
      'Call p50, ms',
      'p99',
      '1 MB result, ms',
      'HTTP calls/s',
      'Memory, MB',
    ],
    rows.map((row) => [
      `${row.name} (${row.transport})`,
      ...[row.listed, row.toFind, row.startMs].map((value) => shown(value)),
      ...[row.p50, row.p99].map((value) => shown(value, 3)),
      shown(row.largeMs, 1),
      ...[row.rate, row.megabytes].map((value) => shown(value)),
    ]),
  );
  const [none, bare, own, ...rest] = rows;
  const [fastest] = rest.toSorted((a, b) => a.p50 - b.p50);
  if (fastest)
    record(
      `Small call: what tare adds, over what ${fastest.name} adds`,
      (own.p50 - none.p50) / (fastest.p50 - none.p50),
    );
  record('Small call, over the bare relay', own.p50 / bare.p50);
  record('1 MB result, over the bare relay', own.largeMs / bare.largeMs);
}

/** The peers start too slowly for many rounds, so this ratio has rounds of its own. A rule makes tare load CEL. */
async function startUp(servers) {
  const stands = [tare(), tare({ tools: {} })].map((arm) => measure.stand(arm, servers));
  const { empty, each } = await measure.firstList(stands, 31);
  const [ruled, plain] = each;
  record(`First list, over an empty Node process (${shown(empty)} ms)`, ruled.startMs / empty);
  record('The same with no rule in the config', plain.startMs / empty);
  record('Servers started for that list', ruled.serversStarted, 0);
}

async function memoryOverTime(servers) {
  const stand = measure.stand(tare(), servers);
  await measure.running([stand], () => {});
  const sizes = await measure.running([stand], async ([opened]) => {
    const taken = [];
    while (taken.length < 10) {
      await measure.callMany(opened, 20_000);
      taken.push(stand.place.megabytes());
    }
    return taken;
  });
  console.log(`\nMB after each 20,000 calls: ${sizes.map((size) => shown(size)).join(', ')}`);
  record('MB after 20,000 calls', sizes[0], 0);
  record('Most MB up to 200,000 calls, over that', Math.max(...sizes) / sizes[0]);
}

async function growth(servers) {
  const copies = Math.ceil(LARGE / allTools.length);
  const stands = [servers, serversOf(copies)].map((each) => measure.stand(tare(), each));
  const { each: starts } = await measure.firstList(stands, 5);
  const [small, large] = await measure.running(stands, async (opened) => {
    const searchMs = await measure.searchTimes(opened, queries);
    const counted = await Promise.all(opened.map((one) => measure.tokens(one, [])));
    return opened.map(({ place }, i) => ({
      ...starts[i],
      ...counted[i],
      searchMs: searchMs[i],
      mb: place.megabytes(),
    }));
  });
  printTable(
    ['Tools', 'Listed tokens', 'First list, ms', 'Search p50, ms', 'Memory, MB'],
    [small, large].map(({ listed, startMs, searchMs, mb }, i) => [
      ...[allTools.length * (i ? copies : 1), listed, startMs].map((value) => shown(value)),
      shown(searchMs, 2),
      shown(mb),
    ]),
  );
  record(`${copies} times the tools: listed tokens`, large.listed / small.listed);
  for (const [what, key] of Object.entries({ 'first list': 'startMs', search: 'searchMs', memory: 'mb' }))
    record(`${copies} times the tools: ${what}`, large[key] / small[key]);
}

console.log(
  `${allTools.length} tools on ${catalogs.length} servers. Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`,
);
const servers = serversOf(1);
for (const part of [sideBySide, startUp, memoryOverTime, growth]) await part(servers);
printTable(['Figure', 'Measured'], figures);
process.exit(0);
