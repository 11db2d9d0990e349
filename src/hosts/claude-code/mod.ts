// Claude Code's mod, seen on 2.1.358. The command hooks decide and hand over. The mod turns their offer into one choice,
// and takes the steps that the person would. Its source is written into the user's file, so it may use nothing from outside itself.

interface Prompt {
  text: string;
  origin: { kind: string };
  turnId?: string;
  command?: object;
  attachments?: readonly object[];
}

interface Compaction {
  trigger: string;
  agentId?: string;
  instructions?: string;
}

interface Events {
  'prompt.submit': [Prompt, object];
  'classic.UserPromptSubmit': [object, { block?: string }];
  'session.compact': [Compaction, object];
}

interface Engine {
  ui: { ask(question: string, choices: object): Promise<string>; log(text: string): void };
  clock: { after(ms: number, run: () => Promise<void>): void };
  command: { run(command: { command: string }): Promise<unknown> };
  prompt: { fill(draft: { text: string }): Promise<unknown>; submit(prompt: object): Promise<{ drop?: string }> };
  process: { run(argv: readonly string[], options: { stdin: string }): Promise<{ stdout: string }> };
  session: { id(): Promise<string>; cwd(): Promise<string>; info(): Promise<{ transcriptPath: string }> };
}

type On = <Name extends keyof Events>(
  name: Name,
  hook: (
    $: Engine,
    event: Events[Name][0],
    next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
  ) => Promise<Events[Name][1]>,
) => void;

declare const COMMAND: readonly string[];

function register(on: On): void {
  let latest: Prompt | undefined;
  /** The person's prompt that the agent is working on. */
  let running: string | undefined;

  on('prompt.submit', async (_engine, prompt, next) => {
    latest = prompt;
    if (!prompt.turnId) running = ['composer', 'sdk', 'bridge'].includes(prompt.origin.kind) ? prompt.text : undefined;
    return next(prompt);
  });

  on('classic.UserPromptSubmit', async ($, event, next) => {
    const prompt = latest;
    const answer = await next(event);
    const offer = /^tare(:| offers) .*fresh start\.[\s\S]*?(?=\nTo start afresh)/m.exec(answer.block ?? '');
    if (!offer || !prompt) return answer;
    // Asked again, tare's hook is quiet, and every other hook still has its say.
    if (prompt.origin.kind !== 'composer' || prompt.turnId) return next(event);
    const [afresh, goOn] = ['Start afresh', 'Go on here'];
    const question = `${offer[0]}\nStart afresh?`;
    const choice =
      offer[1] === ':'
        ? afresh
        : await $.ui.ask(question, { header: 'Fresh start', options: [afresh, goOn] }).catch(() => '');
    if (choice === goOn) return next(event);
    if (choice !== afresh) return answer;

    // A stopped prompt returns to the input box whole. One that a mod sends would lose its images, files and command.
    const staysInBox = Boolean(prompt.attachments ?? prompt.command) || /(?:^|\s)@\S/.test(prompt.text);
    $.clock.after(0, async () => {
      try {
        if (!staysInBox) await $.prompt.fill({ text: '' });
        await $.command.run({ command: 'clear' });
        if (staysInBox) return $.ui.log('Press Enter to send your prompt, with all that is attached to it.');
        // Another hook may stop it.
        const { drop } = await $.prompt.submit({ text: prompt.text, asUser: true });
        if (drop !== undefined) await $.prompt.fill({ text: prompt.text });
      } catch (fault) {
        if (!staysInBox) await $.prompt.fill({ text: prompt.text });
        $.ui.log(`The fresh start failed, and your prompt is in the input box. The cause: ${fault}`);
      }
    });
    return { ...answer, block: 'tare is starting afresh.' };
  });

  // tare gives a text only where the person chose `auto`. Whoever says what a summary should stress wants a summary.
  on('session.compact', async ($, compaction, next) => {
    if (compaction.agentId || compaction.instructions) return next(compaction);
    const stdin = JSON.stringify({
      hook_event_name: 'ReplaceSummary',
      session_id: await $.session.id(),
      transcript_path: (await $.session.info()).transcriptPath,
      cwd: await $.session.cwd(),
      prompt: compaction.trigger === 'auto' ? running : undefined,
    });
    const text = await $.process
      .run(COMMAND, { stdin })
      .then(({ stdout }) => JSON.parse(stdout).hookSpecificOutput?.additionalContext)
      .catch(() => undefined);
    if (!text) return next(compaction);
    if (compaction.trigger === 'precompute') return { skip: 'A hand-off needs no summary ahead of time.' };
    return { messages: [{ role: 'user', text, toolUses: [] }] };
  });
}

export const MOD_NAME = 'tare-fresh-start';

/** The mod's files, by their paths within its folder. */
export const modFiles = (command: readonly string[]): Record<string, string> => ({
  '.claude-plugin/plugin.json': `${JSON.stringify({ name: MOD_NAME, description: "Makes tare's offer of a fresh start one choice." })}\n`,
  'hooks/hooks.json': `${JSON.stringify({ modules: ['./register.js'] })}\n`,
  'hooks/register.js': `// Written by tare, and removed by \`tare undo\`.\nconst COMMAND = ${JSON.stringify(command)};\n\nexport ${String(register).replace(register.name, 'register')}\n`,
});
