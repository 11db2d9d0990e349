import type { JsonObject } from '../../core/json.ts';
import type { Effect } from '../../core/tools.ts';

/** A schema of Zod, Valibot, ArkType or any other library that follows standardschema.dev. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly vendor: string;
    validate(value: unknown): unknown;
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** What `execute` is told beside its arguments. */
export interface ToolContext {
  /** Aborts when the call is cancelled or its `timeout` is up. */
  signal: AbortSignal;
  /** `scopes` is undefined for a caller that has all. */
  caller: { id: string; role?: string; scopes?: readonly string[] };
  /** The run of a flow that the call belongs to. */
  run?: string;
}

/** A tool of your own program, whose arguments have the type of its schema. */
export interface TypedTool<Schema extends JsonObject | StandardSchema = JsonObject> {
  description: string;
  /** JSON Schema or a Standard Schema. Arguments are validated against it. */
  inputSchema: Schema;
  /** What the model is shown, for a Standard Schema whose library cannot write JSON Schema. */
  jsonSchema?: JsonObject;
  /** The default is `write`. The config's `effect` for the tool's id comes first. */
  effect?: Effect;
  /** Gives a text, an MCP result or any other value. To throw is to fail, and so is `isError`, an `Error` or a bad `Response`. */
  execute(args: Schema extends StandardSchema<infer Output> ? Output : JsonObject, context: ToolContext): unknown;
}

/** What `defineTool` gives for a Standard Schema, or the AI SDK's `tool`. */
export interface SchemaTool {
  /** A function is called once, when the tools are opened. */
  description?: string | CallableFunction;
  inputSchema: StandardSchema | { readonly jsonSchema: unknown } | (() => unknown);
  jsonSchema?: JsonObject;
  effect?: Effect;
  execute?: CallableFunction;
}

/** A tool of OpenAI's Agents SDK, LangChain or the Claude Agent SDK. */
export type NamedTool = { name: string } & ({ invoke: CallableFunction } | { handler: CallableFunction });

/** Your own tools: by name, or a list of tools that have one. */
export type OwnTools = Readonly<Record<string, TypedTool | SchemaTool | NamedTool>> | readonly NamedTool[];

/** Gives the tool back as it is. It is there so that TypeScript infers the arguments of `execute` from the schema. */
export function defineTool<Schema extends JsonObject | StandardSchema>(tool: TypedTool<Schema>): TypedTool<Schema> {
  return tool;
}
