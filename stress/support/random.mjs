import { createHash } from 'node:crypto';

/** Choices that follow from a seed and a name, whatever else runs meanwhile. */
export class Random {
  #name;
  #drawn = 0;

  /** @param {number} seed @param {string} name */
  constructor(seed, name) {
    this.seed = seed;
    this.#name = name;
  }

  /** For something that runs beside others. @param {string | number} name */
  branch(name) {
    return new Random(this.seed, `${this.#name}/${name}`);
  }

  /** @param {number} outputLength */
  bytes(outputLength) {
    return createHash('shake128', { outputLength })
      .update(`${this.seed}/${this.#name}/${this.#drawn++}`)
      .digest();
  }

  /** Both ends included. @param {number} least @param {number} most */
  integer(least, most) {
    return least + (this.bytes(6).readUIntLE(0, 6) % (most - least + 1));
  }

  /** @param {number} count */
  oneIn(count) {
    return this.integer(1, count) === 1;
  }

  /** @template Item @param {Item[]} items */
  pick(items) {
    return /** @type {Item} */ (items[this.integer(0, items.length - 1)]);
  }

  /** All of the items, or in a quick run a few. @template Item @param {Item[]} items @param {number} count */
  some(items, count) {
    const left = [...items];
    while (left.length > count) left.splice(this.integer(0, left.length - 1), 1);
    return left;
  }
}
