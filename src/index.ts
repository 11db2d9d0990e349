// The library. Each name here is a promise to users, which test/api/tare.api.md pins with its type.

export { type AiSdkAdapter, type AiSdkOptions, aiSdkAdapter } from './api/adapters/ai-sdk.ts';
export { type AnthropicAdapter, type AnthropicOptions, anthropicAdapter } from './api/adapters/anthropic.ts';
export { type ClaudeAgentAdapter, type ClaudeAgentOptions, claudeAgentAdapter } from './api/adapters/claude-agent.ts';
export {
  type Conversation,
  type ConversationOptions,
  type OfferedTool,
  openConversation,
} from './api/adapters/conversation.ts';
export { type FetchAdapter, type FetchOptions, type FrameworkTool, fetchAdapter } from './api/adapters/fetch.ts';
export type { FlowState } from './api/adapters/flow-in-loop.ts';
export {
  type OpenAIChatAdapter,
  type OpenAIChatOptions,
  type OpenAIResponsesAdapter,
  type OpenAIResponsesOptions,
  openaiChatAdapter,
  openaiResponsesAdapter,
} from './api/adapters/openai.ts';
export type { TrimOptions } from './api/adapters/trim.ts';
export type { TurnTaken } from './api/adapters/turn-writer.ts';
export type { ApprovalRequest } from './api/approval-request.ts';
export { approvalsOf, type WaitingApprovals } from './api/approvals.ts';
export { type CatalogOptions, type CatalogTool, createCatalog, type ToolCatalog } from './api/catalog.ts';
export { type ConfigGiven, configJsonSchema } from './api/config-given.ts';
export { type SdkServer, withLeanTools } from './api/lean-server.ts';
export {
  defineTool,
  type OwnTools,
  type SchemaTool,
  type StandardSchema,
  type ToolContext,
  type TypedTool,
} from './api/own-tools/types.ts';
export {
  type AgainstOptions,
  type AuditOptions,
  audit,
  auditAgainst,
  compareRuns,
  type LintOptions,
  lint,
  type UsageOptions,
  usage,
} from './api/reports.ts';
export type { SettingsInput } from './api/settings.ts';
export { joinSkill, type Split, type SplitOptions, splitSkill } from './api/split.ts';
export { type CallerOptions, type CallOptions, openTare, type Tare, type TareOptions } from './api/tare.ts';
export { type TuneOptions, tune } from './api/tune.ts';
export { undo } from './api/undo.ts';
export { definitionTokens } from './catalog/definitions.ts';
export { readSavedTools } from './catalog/saved.ts';
export { type ErrorCode, TareError } from './core/errors.ts';
export type { Finding } from './core/findings.ts';
export { ExactNumber, type Json, type JsonObject, parseJson, stringifyJson } from './core/json.ts';
export type { ServerCatalog, ToolDefinition, ToolResult } from './core/tools.ts';
export type { Bill, BillFinding, BillItem, HostBill } from './features/audit/bill.ts';
export type { BenchmarkRun, Comparison } from './features/compare/comparison.ts';
export { readRuns } from './features/compare/runs.ts';
export type { LintReport } from './features/lint/lint.ts';
export type { UndoOptions, UndoResult } from './features/setup/undo.ts';
export type { TuneChange } from './features/tune/change.ts';
export type { HostTune, TuneResult } from './features/tune/tune.ts';
export type { Usage, UsageRow, Verdict } from './features/usage/usage.ts';
export type { Decision, PlannedCall } from './runtime/contract.ts';
export { type Counter, loadCounter, loadTokenizer } from './tokens/counter.ts';
