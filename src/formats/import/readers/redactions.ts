import { MASK } from '../../../model/masks.js';
import { asObject } from '../../../text/json.js';
import { tryParse } from './fields.js';
import type { LogFrame } from './log.js';

/** A frame's line with our mask in the place of another tool's. */
export function withOurMasks(line: string, placeholder: RegExp): Pick<LogFrame, 'line' | 'masked'> {
  const replaced = line.replace(placeholder, MASK);
  return { line: replaced, masked: replaced.includes(MASK) };
}

/** A masked value leaves one comparison open; a masked method or body would read as if nothing had been called. */
export function hidesItsShape(line: string): boolean {
  const message = tryParse(line);
  const { id, method, params, result } = asObject(message);
  const { content, isError } = asObject(result);
  return [message, id, method, params, result, content, isError, asObject(params).update].some(
    (part) => typeof part === 'string' && part.includes(MASK),
  );
}
