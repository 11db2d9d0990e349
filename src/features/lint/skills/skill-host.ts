import { DEFAULT_DIALECT, HOOK_DIALECTS, isHookHost } from '../../../hosts/hooks/dialects.ts';
import { DEFAULT_HOST, hostNamed } from '../../../hosts/registry.ts';
import type { HostSetup } from '../../../hosts/setup.ts';
import { pagesOf } from '../../../runtime/hooks/split-skills.ts';
import type { SkillHost } from './skill.ts';

/** Room for what a hook says around a step: its place in the flow, the skill's folder and the next move. */
const FRAME = ' '.repeat(700);

/** How a host treats skills out of the box. No setting of this machine is read, so that lint says the same anywhere. */
export function skillHostFor(id = DEFAULT_HOST.id): SkillHost {
  const host = hostNamed(id);
  const setup: HostSetup = {
    host: host.id,
    site: { dir: '.', env: {}, platform: process.platform },
    present: false,
    files: [],
    servers: [],
    listed: [],
    memory: [],
    toolSearch: { state: 'absent' },
    findings: [],
  };
  const wording = host.wording(setup);
  const list: SkillHost['list'] = (skills) => {
    const shown = skills.filter(({ frontMatter }) => !wording.hides?.(frontMatter));
    const listings = wording.listings(shown.map((skill) => ({ ...skill, kind: 'skill', scope: 'project', text: '' })));
    const listed = new Map(shown.map((skill, i) => [skill, listings[i]]));
    return skills.map((skill) => listed.get(skill) ?? { text: '' });
  };
  const dialect = isHookHost(id) ? HOOK_DIALECTS[id] : DEFAULT_DIALECT;
  const { skeletonEntries = 0 } = dialect;
  const fits = (text: string) => (dialect.wide ?? dialect).fits(text + FRAME);
  const pageCount = (text: string) => pagesOf({ path: '', text }, fits)?.length ?? Number.POSITIVE_INFINITY;
  return {
    name: host.name,
    list,
    listingLimit: wording.listingLimit,
    givesStep: (step) => fits(step) || pageCount(step) <= skeletonEntries,
    // The main entry takes what it can: both, else the step, else the skeleton. The further entries take the rest.
    bringsBack(skeleton, step) {
      if (fits(skeleton + step)) return true;
      if (fits(step)) return pageCount(skeleton) <= skeletonEntries;
      return pageCount(step) + (fits(skeleton) ? 0 : pageCount(skeleton)) <= skeletonEntries;
    },
  };
}
