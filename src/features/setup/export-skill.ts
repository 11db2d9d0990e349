import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { buildCatalog } from '../../catalog/catalog.ts';
import { definitionTokens } from '../../catalog/definitions.ts';
import { findConfig } from '../../config/access/find.ts';
import type { Config } from '../../config/load.ts';
import { sumBy } from '../../core/amounts.ts';
import { TareError } from '../../core/errors.ts';
import { readTextFile, refuseReadOnly, writeFileAtomic } from '../../core/files.ts';
import { type Env, foldersUpward, homeFolder } from '../../core/locations.ts';
import { shellWord } from '../../core/text.ts';
import type { Caller, ServerCatalog } from '../../core/tools.ts';
import { gatedIds } from '../../flow/steps.ts';
import { isInside } from '../../hosts/reading/places.ts';
import { visibleTools } from '../../policy/access.ts';
import { isSkillName } from '../../skills/front-matter.ts';
import { loadCounter } from '../../tokens/counter.ts';
import { observe } from '../usage/observe.ts';
import { describeSkill, skillFiles } from './skill-text.ts';

const [START, END] = [
  '<!--tare:export:1 All up to the closing mark is written anew by each export.-->',
  '<!--/tare:export-->',
];
const EXPORTED = /<!--tare:export:(\d+)[^>]*-->[\s\S]*?<!--\/tare:export-->/;

export interface ExportedSkill {
  dir: string;
  tools: number;
  files: string[];
  /** False where the config lies outside the skill's project, so that another machine needs one at the same path. */
  portable: boolean;
  /** In o200k_base: the definitions on every turn, the skill's summary on every turn, and its SKILL.md once loaded. */
  tokens: { definitions: number; summary: number; skeleton: number };
}

/** A file's text with the exported part replaced. All around the marks is a person's, and stays. */
function withExported(path: string, part: string, head: string): string {
  if (!existsSync(path)) return `${head}${part}\n`;
  const { text } = readTextFile(path);
  const [, version] = EXPORTED.exec(text) ?? [];
  if (version === '1') return text.replace(EXPORTED, () => part);
  throw new TareError(
    'conflict',
    version ? 'was exported by a newer tare' : 'was not written by `tare export`, and is left as it is',
    { path },
  );
}

/** How the skill's commands name their config, which is never copied: a copy could publish a secret. */
function configFlag(dir: string, config: Config, env: Env): { flag?: string; from?: 'root' | 'machine' } {
  const repository = foldersUpward(dir).find((folder) => existsSync(join(folder, '.git')));
  const root = repository ?? process.cwd();
  const isInProject = isInside(root, dir) && isInside(root, config.path);
  // What lies above a repository does not lie above its clones.
  const found = isInProject ? findConfig(root) : repository ? undefined : findConfig(dir);
  const way = (folder: string) =>
    shellWord(relative(realpathSync(folder), realpathSync(config.path)).replaceAll('\\', '/'));
  if (found !== undefined && realpathSync(found) === realpathSync(config.path)) return {};
  if (isInProject) return { flag: `--config ${way(root)}`, from: 'root' };
  const home = homeFolder(env);
  return {
    flag: `--config ${isInside(home, config.path) ? `~/${way(home)}` : shellWord(config.path)}`,
    from: 'machine',
  };
}

/** Writes a caller's tools as a skill whose commands pass the pipeline. Throws before it writes anything. */
export async function exportSkill(
  folder: string,
  config: Config,
  caller: Caller,
  catalogs: readonly ServerCatalog[],
  env: Env,
): Promise<ExportedSkill> {
  const [dir, name] = [resolve(folder), basename(resolve(folder))];
  if (!isSkillName(name))
    throw new TareError(
      'usage',
      `a skill is named as its folder, so "${name}" must be lower-case letters, digits and hyphens`,
    );
  const named = configFlag(dir, config, env);
  const visible = visibleTools(config, caller, buildCatalog(catalogs, config).tools);
  const gated = gatedIds(config.flows, visible);
  const tools = visible.filter(({ id }) => !gated.has(id));
  if (tools.length === 0) throw new TareError('usage', 'there is no tool to export');
  const { observed } = await observe({ env, config }, { wholeLog: true });
  const subject = {
    tools,
    servers: catalogs.filter(({ server }) => tools.some((tool) => tool.server === server)),
    calls: new Map(observed.tools.map(({ id, calls }) => [id, calls])),
    flags: [named.flag, caller.role && `--role ${shellWord(caller.role)}`, '--keep-alive 10m']
      .filter(Boolean)
      .join(' '),
    fromRoot: named.from === 'root',
    counter: await loadCounter(),
  };
  const frontMatter = `---\nname: ${name}\ndescription: ${JSON.stringify(describeSkill(subject))}\n---\n\n`;
  const texts = new Map(
    [...skillFiles(subject)].map(([file, text]) => [
      file,
      withExported(join(dir, file), `${START}\n\n${text}\n\n${END}`, file === 'SKILL.md' ? frontMatter : ''),
    ]),
  );

  const earlier = existsSync(join(dir, 'references'))
    ? readdirSync(join(dir, 'references')).map((file) => `references/${file}`)
    : [];
  for (const file of texts.keys()) refuseReadOnly(join(dir, file));
  // SKILL.md points at the others, so it comes last.
  const inOrder = [...texts].sort(([a], [b]) => Number(a === 'SKILL.md') - Number(b === 'SKILL.md'));
  for (const [file, text] of inOrder) writeFileAtomic(join(dir, file), text);
  for (const file of earlier.filter((each) => each.endsWith('.md') && !texts.has(each))) {
    const { text } = readTextFile(join(dir, file));
    if (!EXPORTED.test(text)) continue;
    const added = text.replace(EXPORTED, '').trim();
    if (added) writeFileAtomic(join(dir, file), `${added}\n`);
    else rmSync(join(dir, file));
  }
  const { count } = subject.counter;
  const skeleton = texts.get('SKILL.md') ?? '';
  const definitions = sumBy(tools, ({ definition }) => definitionTokens(definition, subject.counter));
  const tokens = { definitions, summary: count(skeleton.split(/^---$/m)[1] ?? ''), skeleton: count(skeleton) };
  return { dir, tools: tools.length, files: [...texts.keys()], portable: named.from !== 'machine', tokens };
}
