import type { OfferedTool } from '../../../model/model-side.js';
import { asObject, asObjects, asString, type JsonObject } from '../../../text/json.js';

/** One API through which agents reach a model. */
export interface Api {
  /** Matches the path of its requests for a reply. */
  path: RegExp;
  read(body: JsonObject): ModelRequest;
  /** The reply as the events of a stream, and as one body. */
  write(reply: Reply): { events: (JsonObject | string)[]; whole: JsonObject };
}

/** What an agent tells its model in one request. */
export interface ModelRequest {
  tools: OfferedTool[];
  /** Every result in the conversation so far. */
  results: { id: string; text: string }[];
  /** What the user's side has said since the model last spoke, without the results. */
  latest: string;
}

export interface ModelCall extends Pick<OfferedTool, 'name' | 'namespace'> {
  id: string;
  arguments: object;
}

export type Reply = { text: string; calls?: undefined } | { text?: undefined; calls: ModelCall[] };

/** Every reply claims these, so that a run's count of tokens is the same each time. */
export const TOKENS = { input: 10, output: 5, total: 15 };

/** Each API names the schema in its own way. */
export function toolOf(declaration: unknown): OfferedTool {
  const { name, type, description, parameters, input_schema, parametersJsonSchema } = asObject(declaration);
  return {
    name: asString(name ?? type) ?? '',
    description: asString(description) ?? null,
    schema: parameters ?? input_schema ?? parametersJsonSchema ?? null,
  };
}

/** A text, or blocks joined by LF. A block that is no text stands as its type, such as `[image]`. */
export function textOfContent(content: unknown): string {
  return (
    asString(content) ??
    asObjects(content)
      .map(({ text, type }) => asString(text) ?? `[${asString(type) ?? 'data'}]`)
      .join('\n')
  );
}

/** The text of the user's messages after the last one that is the model's. Google's API has it under `parts`. */
export function latestOf(messages: JsonObject[], isModel: (message: JsonObject) => boolean, key = 'content'): string {
  const latest = messages.slice(messages.findLastIndex(isModel) + 1).filter(({ role }) => role === 'user');
  return latest.map((message) => textOfContent(message[key])).join('\n');
}
