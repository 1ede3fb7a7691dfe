import { asObject, canonicalJson, type JsonObject } from '../../text/json.js';
import { append } from '../../text/lists.js';

/** Links a retry to the round that asked for input. No field does that: only name, arguments, state and input keys. */
export class Rounds<Owner> {
  readonly #waiting = new Map<string, { owner: Owner; keys: string[] }[]>();

  /** Takes a request whose result is `input_required`. */
  await(params: JsonObject, result: JsonObject, owner: Owner): void {
    const keys = Object.keys(asObject(result.inputRequests));
    append(this.#waiting, keyOf(params, result.requestState), { owner, keys });
  }

  /** The owner of the round that this request continues, if it continues one. */
  take(params: JsonObject): Owner | undefined {
    if (params.inputResponses === undefined && params.requestState === undefined) return undefined;
    const waiting = this.#waiting.get(keyOf(params, params.requestState)) ?? [];
    const answered = Object.keys(asObject(params.inputResponses));
    const index = waiting.findIndex(({ keys }) => answered.every((key) => keys.includes(key)));
    return waiting.splice(Math.max(index, 0), 1)[0]?.owner;
  }
}

function keyOf(params: JsonObject, state: unknown): string {
  return canonicalJson([params.name ?? params.uri, params.arguments ?? {}, state]);
}
