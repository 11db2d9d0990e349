import { dirname, resolve } from 'node:path';
import { findConfig } from '../../config/access/find.ts';
import { HOSTS } from '../../hosts/registry.ts';
import { HOST_CONVENTIONS } from '../../hosts/skill-conventions.ts';
import { parseFrontMatter } from '../../skills/front-matter.ts';
import { planSplit, type SplitPlan } from '../../skills/split/plan.ts';
import { writeSplit } from '../../skills/split/write.ts';
import { type Counter, loadTokenizer } from '../../tokens/counter.ts';
import { commandNamed, tokenAmountFlag } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { planLines, type Saving } from '../split/plan-text.ts';
import { startingFlow } from '../split/starting-flow.ts';

interface Flags {
  write?: boolean;
  budget?: number;
  section?: string;
  name?: string;
  description?: string;
  host?: string;
  tokenizer?: string;
  config?: string;
  verbose?: boolean;
  json?: boolean;
}

async function savingOf(
  { path, parts, tokens }: SplitPlan,
  hostId: string | undefined,
  counter: Counter,
): Promise<Saving | undefined> {
  const skill = parts.find(({ kind }) => kind === 'skill');
  if (!skill && hostId === undefined) return undefined;
  const { skillHostFor } = await import('../../features/lint/skills/skill-host.ts');
  const byFolder = HOSTS.find(({ skillRules }) => skillRules?.folder && skill?.path.startsWith(skillRules.folder));
  const host = skillHostFor(hostId ?? byFolder?.id);
  if (!skill) return undefined;
  const { name = '', description = '', fields } = parseFrontMatter(skill.text);
  const [listed] = host.list([{ name, description, path: resolve(dirname(path), skill.path), frontMatter: fields }]);
  const summaryTokens = counter.count(listed?.text ?? '');
  return { hostName: host.name, summaryTokens, everyTurn: tokens.before - tokens.after - summaryTokens };
}

export async function run(argv: string[]): Promise<number> {
  const command = commandNamed('split')
    .argument('<path>', "a skill's folder or SKILL.md; with --section, also a memory file such as AGENTS.md")
    .option('--write', 'change the files (default: only show the plan)')
    .option(
      '--budget <tokens>',
      'the most that SKILL.md may keep (default: lint.maxTokens, else 3000)',
      tokenAmountFlag,
    )
    .option('--section <heading>', "move only this section; a memory file's becomes a new skill")
    .option('--name <name>', "that new skill's name (default: from the heading)")
    .option('--description <text>', 'when to use that new skill (default: from its headings)')
    .option('--host <id>', "the host whose listing of that new skill is counted (default: by the file's name)")
    .option('--tokenizer <name>', 'o200k_base (default), cl100k_base, or a tokenizer.json')
    .option('--config <file>', 'the config to use (default: the nearest tare.yaml upward)')
    .option('--verbose', 'list every hard rule that moves')
    .option('--json', 'print the plan as JSON')
    .parse(argv, { from: 'user' });
  const flags = command.opts<Flags>();
  const configPath = flags.config ?? findConfig('.');
  const config = configPath === undefined ? undefined : (await import('../../config/load.ts')).loadConfig(configPath);
  const counter = await loadTokenizer(flags.tokenizer);
  const plan = planSplit(command.args[0] ?? '.', {
    ...flags,
    counter,
    conventions: HOST_CONVENTIONS,
    budget: flags.budget ?? config?.lint.maxTokens,
  });
  const view = {
    tokenizer: counter.name,
    written: Boolean(flags.write) && plan.parts.length > 0,
    saving: await savingOf(plan, flags.host, counter),
    flow: startingFlow(plan, config?.dir ?? '.'),
  };
  if (flags.write) writeSplit(plan);
  if (flags.json) {
    const { path, budget, tokens, findings } = plan;
    const parts = plan.parts.map(({ text: _text, ...part }) => part);
    printJson({ ...view, path, budget, tokens, parts, findings });
  } else print(planLines(plan, { ...view, verbose: Boolean(flags.verbose) }));
  return 0;
}
