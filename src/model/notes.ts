import type { Observation } from '../protocol/frame.js';
import { attempt } from '../text/errors.js';
import { asObject, type JsonObject, parseJson } from '../text/json.js';

/** The object in an observation. One that was imported may hold anything. */
export function noteIn({ line }: Observation): JsonObject {
  return asObject(attempt(() => parseJson(line)));
}
