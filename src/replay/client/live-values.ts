import { asObject, asString, type JsonObject } from '../../text/json.js';

/** Where a result has a value that the other side made up, and the parameter in which the client hands it back. */
const HANDED_BACK: [path: string[], key: string][] = [
  [['sessionId'], 'sessionId'],
  [['taskId'], 'taskId'],
  [['task', 'taskId'], 'taskId'],
  [['requestState'], 'requestState'],
  [['nextCursor'], 'cursor'],
];

/** The live counterparts of recorded session ids, task ids, states and cursors. */
export class LiveValues {
  /** The live value for each key and recorded value, or null where the live side gave none. */
  readonly #values = new Map<string, string | null>();

  learn(recorded: unknown, live: unknown): void {
    for (const [path, key] of HANDED_BACK) {
      const [was, is] = [recorded, live].map((result) =>
        asString(path.reduce((value, step) => asObject(value)[step], result)),
      );
      if (was !== undefined) this.#values.set(`${key} ${was}`, is ?? null);
    }
  }

  sessionOf(recorded: unknown): unknown {
    return this.#values.get(`sessionId ${recorded}`) ?? recorded;
  }

  /** The values to set in a message. Undefined if it continues what the live side never began, such as a next page. */
  valuesFor(params: JsonObject): JsonObject | undefined {
    const values = HANDED_BACK.map(([, key]) => [`params.${key}`, this.#values.get(`${key} ${params[key]}`)]);
    return values.some(([, value]) => value === null) ? undefined : Object.fromEntries(values);
  }
}
