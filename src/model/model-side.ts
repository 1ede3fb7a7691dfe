// The shapes of what passes between an agent and its scripted model.

/** A tool as an agent described it to its model. */
export interface OfferedTool {
  name: string;
  /** The group of tools that it is in, where the model's API has such. */
  namespace?: string | undefined;
  description: string | null;
  /** The JSON Schema of its arguments. */
  schema: unknown;
}

/** A call that the model asked for. */
export interface ScriptedCall {
  id: string;
  name: string;
  /** What a `call` step meant by it. */
  meant?: { offeredAs: string; tool: string; server: string | null; arguments: object } | undefined;
  /** This is null if the agent never gave the model a result. */
  told: string | null;
}

export type ModelNote = ({ type: 'tool' } & OfferedTool) | ({ type: 'call' } & ScriptedCall);

/** What is known for certain of the model's side of a call. */
export interface ModelSide {
  /** This is null if the agent never gave the model a result. */
  told: string | null;
  offered: OfferedTool | undefined;
}

export function fullNameOf({ name, namespace }: OfferedTool): string {
  return namespace === undefined ? name : `${namespace}__${name}`;
}
