// Hit rates on every second query of a set, before and after a scripted model has searched for the others and called
// their tools. Where its search misses, it asks for the tool by name. Usage: node bench/search-learning.js SET...
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openTare } from '../dist/index.js';

for (const set of process.argv.slice(2)) {
  const tools = {};
  for (const { server, name, description, inputSchema } of JSON.parse(readFileSync(join(set, 'tools.json'), 'utf8'))) {
    tools[server] ??= {};
    tools[server][name] = {
      description: description ?? '',
      inputSchema: { ...inputSchema, required: [] },
      execute: () => 'ok',
    };
  }
  const queries = readFileSync(join(set, 'queries.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
  const dir = mkdtempSync(join(tmpdir(), 'tare-bench-'));
  const log = join(dir, 'calls.jsonl');
  const tare = await openTare({ config: { expose: 'search', log }, tools, dir, env: { HOME: dir }, warn() {} });
  const idsOf = ({ gold }) => gold.map((name) => name.replace('/', '.'));
  const half = (odd) => queries.filter((_, i) => i % 2 === odd);
  const search = async (query) => (await tare.call('search_tools', { query })).content[0].text;

  for (const { query } of half(1)) await tare.as({ id: 'before' }).call('search_tools', { query });
  for (const labelled of half(0)) {
    const [id] = idsOf(labelled);
    if (!(await search(labelled.query)).includes(id)) await search(id);
    await tare.call(id);
  }
  for (const { query } of half(1)) await search(query);
  await tare.close();

  const lines = readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
  const { length } = half(1);
  const rates = (searches) =>
    [1, 5].map((depth) => {
      const hits = half(1).filter((each, i) =>
        searches[i].found.slice(0, depth).some((id) => idsOf(each).includes(id)),
      );
      return `hit@${depth} ${(hits.length / length).toFixed(3)}`;
    });
  console.log(
    `${set}: ${rates(lines.slice(0, length)).join(', ')} before; ${rates(lines.slice(-length)).join(', ')} after`,
  );
  rmSync(dir, { recursive: true });
}
