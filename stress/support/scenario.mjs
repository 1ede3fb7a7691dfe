/**
 * @typedef {object} Setting
 * @property {import('./random.mjs').Random} random
 * @property {boolean} quick A slice of a few seconds.
 * @property {string} only Of named cases, those with this text in their name.
 * @property {string} folder Empty, and removed afterwards.
 */

/**
 * Throws if a promise is broken. Otherwise it gives what it saw, or nothing if this machine cannot set it up.
 * @typedef {(setting: Setting) => Promise<string[]>} Scenario
 */

/** Counts outcomes by name. */
export class Tally {
  /** @type {Map<string, number>} */
  #counts = new Map();

  /** @param {string} name */
  add(name, count = 1) {
    this.#counts.set(name, this.of(name) + count);
  }

  /** @param {string} name */
  of(name) {
    return this.#counts.get(name) ?? 0;
  }

  toString() {
    return [...this.#counts].map(([name, count]) => `${count.toLocaleString('en')} ${name}`).join(', ');
  }
}

/**
 * Says in which case a promise was broken.
 * @template Result @param {string} what @param {() => Promise<Result> | Result} action
 */
export async function during(what, action) {
  try {
    return await action();
  } catch (cause) {
    throw new Error(`${what}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}
