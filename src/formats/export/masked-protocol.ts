import { hasMask } from '../../model/masks.js';
import type { Frame } from '../../protocol/frame.js';
import { asObject } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';

/** The values of these keys are words of the protocols, and say what a message is. */
const KEYWORD_KEYS = ['jsonrpc', 'method', 'sessionUpdate', 'status', 'kind', 'stopReason'];

/** The ids of the connections on which a mask covers a word of the protocol, so that a reader would miss some work. */
export function withMaskedProtocol(frames: Iterable<Frame>): Set<string> {
  const connections = new Set<string>();
  for (const { connection, from, line } of frames)
    if (from !== 'stderr' && hasMask(line) && [parseIfPossible(line)].flat().some(hasMaskedWord))
      connections.add(connection);
  return connections;
}

function hasMaskedWord(message: unknown): boolean {
  const { params, result } = asObject(message);
  return [message, params, result, asObject(params).update]
    .flatMap((part) => Object.entries(asObject(part)))
    .some(
      ([key, value]) => hasMask(key) || (KEYWORD_KEYS.includes(key) && typeof value === 'string' && hasMask(value)),
    );
}
