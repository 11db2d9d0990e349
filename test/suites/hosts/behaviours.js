// What tare promises on each real host, and where it cannot. The suite tries every cell that is no gap, and the table in
// docs/hosts.md is made from this: `npm run hosts:table`.

export const BEHAVIOURS = {
  bill: 'Bill within 5%',
  probe: '`--probe`',
  usage: 'Usage as billed',
  tune: '`tune`',
  init: '`init`, `export`',
  refusal: 'A call refused',
  step: 'Step after compaction',
  undo: 'Undo to the byte',
  trial: '`trial`',
};

const BILL_AND_USAGE_ONLY = Object.fromEntries(
  Object.keys(BEHAVIOURS)
    .filter((behaviour) => behaviour !== 'bill' && behaviour !== 'usage')
    .map((behaviour) => [behaviour, 'tare has no gateway entry, hooks or trial for it']),
);

const TAKES_NO_PROMPT = 'it is as small as it gets, and takes no prompt on the command line';

/** `gaps` are not done at all. `limits` are done and tried, but for what they say. */
export const HOSTS = {
  'claude-code': { name: 'Claude Code' },
  codex: {
    name: 'Codex',
    limits: { refusal: 'you must trust the hooks under `/hooks`, so `init` cannot prove one' },
  },
  opencode: { name: 'OpenCode' },
  'opencode-2': {
    name: 'OpenCode',
    limits: {
      bill: 'servers are billed as joining after the first request; if they are there before, up to 1,500 tokens less are sent',
      usage: 'the request for a title is in no message',
    },
  },
  'gemini-cli': { name: 'Gemini CLI' },
  copilot: {
    name: 'Copilot CLI',
    limits: {
      bill: 'measured signed out, so without its web tools and built-in GitHub servers',
      tune: 'only the flag `--excluded-tools` removes its own tools',
      init: 'servers in `.mcp.json` stay direct, since Claude Code reads it too',
      step: 'no event follows a compaction, so the step comes with a later tool result',
      trial: "only an arm's servers run unasked, unless its `env` sets `COPILOT_ALLOW_ALL`",
    },
  },
  pi: {
    name: 'pi',
    limits: {
      bill: 'what packages and extensions add is seen only by `--probe`',
    },
  },
  dsh: {
    name: 'DSH',
    gaps: { ...BILL_AND_USAGE_ONLY, probe: undefined, tune: undefined },
    limits: {
      bill: "of a profile's patches, only servers are read",
      probe: 'it runs the profile `headless`, with just your servers, skills and memory',
      usage: 'it records no usage for a title',
      tune: 'it offers `minimal`, `effort`, and to switch off a server',
    },
  },
  'dsh-minimal': {
    name: 'DSH, `--profile sdk-minimal`,',
    gaps: { ...BILL_AND_USAGE_ONLY, probe: TAKES_NO_PROMPT, tune: TAKES_NO_PROMPT },
  },
};

/** The keys of the hosts on which a behaviour is tried. */
export const hostsFor = (behaviour) => Object.keys(HOSTS).filter((key) => !HOSTS[key].gaps?.[behaviour]);
