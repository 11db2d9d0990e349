/** Each command is `commands/NAME.ts`, loaded only when it is run. */
export const COMMANDS = {
  audit: { group: 'Weigh', summary: 'What each host sends on every turn, and what to do about it' },
  usage: { group: 'Weigh', summary: 'Where the money went, and what would have saved it' },
  explain: { group: 'Weigh', summary: 'Why one conversation or task cost what it did' },
  forget: { group: 'Weigh', summary: 'Remove a project, or everything, from the ledger of past usage' },
  statusline: { group: 'Weigh', summary: "A host's status line: the context, and the next turn's price" },
  trial: { group: 'Weigh', summary: 'Run your tasks in several set-ups, and compare them' },
  compare: { group: 'Weigh', summary: 'Compare the arms of a benchmark, task by task' },
  tune: { group: 'Cut', summary: "Lower each host's fixed load by its own settings, with a diff and a way back" },
  init: { group: 'Cut', summary: 'Put the gateway before the servers of a host, where that pays' },
  undo: { group: 'Cut', summary: 'Take back what tune and init changed' },
  export: { group: 'Cut', summary: "Turn a role into a host's own allowlist, or into a lean skill" },
  serve: { group: 'Cut', summary: 'Run the MCP gateway, on stdio or HTTP' },
  split: { group: 'Cut', summary: 'Split a large skill into a skeleton, steps and references' },
  join: { group: 'Cut', summary: 'Print a split skill whole again' },
  handoff: { group: 'Cut', summary: 'Print what a fresh conversation needs in order to go on from this one' },
  recall: { group: 'Hold', summary: "Search this project's conversation, or print one message or result of it" },
  lint: { group: 'Hold', summary: 'Check skills, memory files, tools and flows' },
  hook: { group: 'Hold', summary: "Answer a host's hook event" },
  flow: { group: 'Hold', summary: 'List, show and abort the runs of flows' },
  approve: { group: 'Hold', summary: 'List and answer waiting approvals' },
  trust: { group: 'Hold', summary: "Let a project's tare.yaml run its servers, until it changes" },
  search: { group: 'From a shell', summary: 'Find tools, as a model would' },
  call: { group: 'From a shell', summary: 'Call one tool through the pipeline' },
  run: { group: 'From a shell', summary: 'Run a program that calls tools, in the sandbox' },
  login: { group: 'From a shell', summary: 'Sign in to a server with OAuth' },
} as const;

export type CommandName = keyof typeof COMMANDS;

export interface CommandModule {
  /** Takes the arguments after the command's name, and gives the exit code. It must leave nothing running. */
  run(argv: string[], isBare?: boolean): Promise<number>;
}

export const isCommand = (name: string): name is CommandName => Object.hasOwn(COMMANDS, name);
