import type { Severity } from '../../core/findings.ts';

/** Every rule of `tare lint`. A doubtful case of an error is reported as a warning. */
export const LINT_RULES = {
  // Skills and memory files
  'skill-too-large': { severity: 'error', summary: 'SKILL.md is over the token budget' },
  'unreferenced-file': {
    severity: 'error',
    summary: 'No chain of references leads to a file under references/ or steps/',
  },
  'unreferenced-document': {
    severity: 'warn',
    summary: 'No chain of references leads to a document elsewhere in the skill',
  },
  'broken-reference': { severity: 'error', summary: 'A reference names no file, or has the wrong letter case' },
  'unreadable-file': { severity: 'error', summary: 'A file or folder cannot be read' },
  'file-encoding': { severity: 'warn', summary: 'A file is not UTF-8' },
  'skill-file-name': { severity: 'warn', summary: 'The main file is not spelled SKILL.md' },
  'missing-front-matter': {
    severity: 'error',
    summary: 'SKILL.md does not open with front matter, or never closes it',
  },
  'invalid-yaml': { severity: 'warn', summary: 'Some hosts reject the front matter, or read it otherwise' },
  'missing-name': { severity: 'warn', summary: 'There is no name, which most hosts require' },
  'invalid-name': {
    severity: 'error',
    summary: 'The name is not 1 to 64 lower-case letters, digits and single hyphens',
  },
  'name-mismatch': { severity: 'warn', summary: "The name is not the folder's name" },
  'missing-description': { severity: 'error', summary: 'There is no description' },
  'description-too-long': { severity: 'error', summary: 'The description is over 1,024 characters' },
  'tag-in-description': { severity: 'warn', summary: 'The description holds a tag, which some hosts refuse' },
  'invalid-field': { severity: 'warn', summary: 'An optional field has the wrong type or length' },
  'unknown-field': { severity: 'warn', summary: 'A field is neither in the specification nor a known extension' },
  'host-extension': { severity: 'info', summary: "A field or its form is one host's extension" },
  'step-too-long': { severity: 'error', summary: 'A step is too long for a hook to bring back' },
  'skeleton-too-long': { severity: 'error', summary: 'A skeleton is too long for hooks to bring back beside a step' },
  'step-too-large': { severity: 'warn', summary: 'A step alone is over the token budget' },
  'first-reads-too-large': {
    severity: 'warn',
    summary: 'SKILL.md and the files that every task reads first are over the budget',
  },
  'listing-over-limit': { severity: 'warn', summary: "The summaries together are over the host's listing limit" },
  'memory-too-large': { severity: 'warn', summary: 'A memory file is over the token budget' },
  'dead-import': { severity: 'warn', summary: 'An @import in a memory file leads to no file' },
  'prose-threshold': { severity: 'info', summary: 'A threshold is written as prose' },
  'prose-duplicate-check': { severity: 'info', summary: 'A check for duplicates is written as prose' },
  'prose-format-check': { severity: 'info', summary: 'A check of format is written as prose' },
  'memory-prohibition': { severity: 'info', summary: 'A memory file forbids what a hook could refuse' },

  // Tools and roles
  'duplicate-tools': { severity: 'warn', summary: 'Tools that a model cannot tell apart' },
  'free-string-parameter': {
    severity: 'warn',
    summary: 'A string whose description lists its values, but which has no enum',
  },
  'empty-description': { severity: 'warn', summary: 'A tool with no description' },
  'description-cut': { severity: 'warn', summary: "A description, or a server's instructions, that a host will cut" },
  'oversized-definition': { severity: 'warn', summary: 'A definition that costs as much as ten usual ones' },
  'unreachable-defs': { severity: 'warn', summary: 'Definitions in a schema that no reference reaches' },
  'name-rejected': { severity: 'warn', summary: 'A name that a model API rejects' },
  'schema-rejected': { severity: 'warn', summary: 'A schema that a model API or a host rejects' },
  'tool-in-no-role': { severity: 'warn', summary: 'A tool that no role may use' },
  'role-names-no-tool': { severity: 'error', summary: 'An entry of a role that matches no tool' },
  'setting-names-no-tool': {
    severity: 'warn',
    summary: 'A key under `tools` that matches no tool, so that its rules bind nothing',
  },
  'hook-limit': { severity: 'warn', summary: "A setting on a host's own tool that its hooks cannot fully carry out" },
  'role-over-budget': { severity: 'error', summary: 'A role whose listed tools pass its budget' },
  'tool-added': { severity: 'info', summary: 'A tool that the snapshot does not have' },
  'tool-removed': { severity: 'warn', summary: 'A tool of the snapshot that is gone' },
  'tool-changed': { severity: 'warn', summary: 'A tool whose wording, parameters or hints differ from the snapshot' },
  'server-grew': { severity: 'warn', summary: 'A server that costs more tokens than in the snapshot' },
  'server-changed': {
    severity: 'warn',
    summary: 'A server that is new or gone, or whose instructions differ from the snapshot',
  },
  'tool-unreadable': { severity: 'warn', summary: 'A definition that is no valid tool' },
  'server-failed': { severity: 'error', summary: 'A server that did not list its tools' },
  'server-untrusted': { severity: 'warn', summary: 'Servers that were not started, since the config is not trusted' },

  // Flows
  'flow-missing-skill': { severity: 'error', summary: "A flow whose skill's folder has no SKILL.md" },
  'flow-missing-step': { severity: 'error', summary: 'A step with no file under steps/' },
  'flow-unknown-tool': { severity: 'error', summary: 'A step that names a tool which no server has' },
  'flow-unknown-step': { severity: 'error', summary: 'A rule that reads a step which no flow has' },
  'flow-unreachable-step': { severity: 'error', summary: 'A step that no run can reach' },
  'flow-dead-branch': { severity: 'error', summary: 'A branch that can never be evaluated or taken' },
  'flow-dead-end': { severity: 'warn', summary: 'A step from which a run can never finish' },
  'flow-acts-unapproved': {
    severity: 'warn',
    summary: 'A step that admits an irreversible tool before its own approval',
  },
  'ungated-irreversible': {
    severity: 'error',
    summary: 'An irreversible tool that no step gates and no person must approve',
  },
} as const satisfies Record<string, { severity: Severity; summary: string }>;

export type LintRule = keyof typeof LINT_RULES;

export const severityOf = (rule: LintRule, doubtful = false): Severity =>
  doubtful ? 'warn' : LINT_RULES[rule].severity;

/** What each rule finds, by its id. */
export const ruleSummaries = (): Map<string, string> =>
  new Map(Object.entries(LINT_RULES).map(([rule, { summary }]) => [rule, summary]));
