import { asObject, asString } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';

/** The text that a line of an agent adds to a streamed message, if it does. */
export function chunkOf(line: string): { stream: string; text: string } | undefined {
  if (!line.includes('_chunk"')) return undefined;
  const { sessionId, update } = asObject(asObject(parseIfPossible(line)).params);
  const { sessionUpdate, content } = asObject(update);
  const text = asString(asObject(content).text);
  return text === undefined ? undefined : { stream: `${asString(sessionId)} ${asString(sessionUpdate)}`, text };
}
