// The ways around a rule that a plain call does not show.
import { expect, test } from 'vitest';
import { TARE } from '../../support/scratch.js';
import { replayServer } from './crowd.js';
import { inTurn, realHost } from './harness.js';

const LONG = 'delete_every_single_record_of_the_customer_in_the_production_database';
const WORK = { description: 'Work', prompt: 'Do it.' };
const COPILOT = {
  key: 'copilot',
  call: { name: `my-db-${LONG}`.slice(0, 64), args: {} },
  subagent: { name: 'task', args: { ...WORK, name: 'work', agent_type: 'general-purpose', mode: 'sync' } },
};

/** `call` is how the model calls the tool, whose name some hosts shorten. */
const CASES = [
  {
    key: 'opencode',
    file: '.opencode/plugins/tare.js',
    server: 'my.db',
    call: { name: `my_db_${LONG}`, args: {} },
    subagent: { name: 'task', args: { ...WORK, subagent_type: 'general' } },
  },
  {
    key: 'opencode-2',
    file: '.opencode/plugins/tare.js',
    server: 'my.db',
    call: { name: 'execute', args: { code: `return await tools.my_db.${LONG}({})` } },
    subagent: { name: 'subagent', args: { ...WORK, agent: 'general' } },
  },
  { ...COPILOT, file: '.github/hooks/tare.json' },
  { ...COPILOT, file: '.claude/settings.local.json', hooksOf: 'claude-code', whenGone: 'exited with code 2' },
  {
    key: 'pi',
    file: '.pi/extensions/tare.js',
    entry: { exposure: 'codemode' },
    call: { name: 'codemode', args: { code: `return tools.mcp__my_db__${LONG.slice(0, 43)}_5a0c874a({})` } },
  },
];

test.for(CASES)(
  '$key, with $file, refuses a tool with a long name: in code mode, in a subagent and once tare is gone',
  async ({ key, file, hooksOf, server = 'my-db', entry, call, subagent, whenGone = 'tare init --host' }) => {
    const host = realHost(key);
    const tools = [{ name: LONG, description: 'Deletes.', inputSchema: { type: 'object', properties: {} } }];
    host.configure({ servers: { [server]: { ...replayServer(host, 'db', { tools }), ...entry } } });
    host.write('tare.yaml', { tools: { [`${server}.${LONG}`]: { require: 'false' } } });
    await host.json(['init', '--host', hooksOf ?? host.id, '--hooks', '--trust', '--yes']);

    const answers = [];
    const hear = ({ body }) => answers.push(JSON.stringify(body.messages.at(-1)));
    const thenHear = (reply) => (request) => hear(request) && reply;
    const moveTare = () => host.write(file, host.read(file).replaceAll(TARE, '/gone/tare.js'));
    const inSubagent = subagent ? [thenHear({ call: subagent }), { call }] : [];
    await host.run('Delete them.', { script: inTurn({ call }, ...inSubagent, thenHear({ text: 'Done.' })) });
    moveTare();
    await host.run('Delete them.', { script: inTurn({ call }, thenHear({ text: 'Done.' })) });

    const byRule = expect.stringContaining(`${LONG} was refused by its rule`);
    expect(answers).toEqual([byRule, ...(subagent ? [byRule] : []), expect.stringContaining(whenGone)]);
  },
);
