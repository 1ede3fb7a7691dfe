// A text that is searched and changed many times. It is kept in blocks, so that an edit need not read or copy all of it.

const BLOCK_LENGTH = 4096;
/** A block's filter also covers so many letters after it, and a search tests so many of its own. */
const REACH = 256;
const FILTER_BITS = 14;
/** For fewer searches, it does not pay to make the filters. */
const MIN_SEARCHES = 16;

interface Block {
  text: string;
  /** Marks the hash of each run of letters in it. */
  filter?: Uint8Array | undefined;
}

export class EditedText {
  #blocks: Block[];
  #whole: string | undefined;
  #searches = 0;

  constructor(text: string) {
    [this.#blocks, this.#whole] = [blocksOf(text), text];
  }

  get whole(): string {
    this.#whole ??= this.#blocks.map(({ text }) => text).join('');
    return this.#whole;
  }

  slice(from: number, to: number): string {
    if (this.#whole !== undefined) return this.#whole.slice(from, to);
    let [found, start] = ['', 0];
    for (const { text } of this.#blocks) {
      if (start >= to) break;
      if (start + text.length > from) found += text.slice(Math.max(0, from - start), to - start);
      start += text.length;
    }
    return found;
  }

  /** Where each occurrence starts. They do not overlap. */
  find(wanted: string): number[] {
    if (this.#blocks.length < 2 || ++this.#searches < MIN_SEARCHES) return startsOf(wanted, this.whole);
    const hashes = hashesOf(wanted.slice(0, REACH));
    const starts: number[] = [];
    let [start, free] = [0, 0];
    for (const block of this.#blocks) {
      const [from, end] = [Math.max(start, free), start + block.text.length];
      block.filter ??= filterOf(this.slice(start, end + REACH));
      if (hashes.every((hash) => block.filter?.[hash]))
        for (const at of startsOf(wanted, this.slice(from, end + wanted.length - 1))) {
          starts.push(from + at);
          free = from + at + wanted.length;
        }
      start = end;
    }
    return starts;
  }

  replace(from: number, to: number, next: string): void {
    const [before, after]: [Block[], Block[]] = [[], []];
    let [start, first, last] = [0, from, to];
    for (const block of this.#blocks) {
      const end = start + block.text.length;
      if (end + REACH < from) before.push(block);
      else if (start > to) after.push(block);
      else [first, last] = [Math.min(first, start), Math.max(last, end)];
      start = end;
    }
    const changed = this.slice(first, from) + next + this.slice(to, last);
    [this.#blocks, this.#whole] = [[...before, ...blocksOf(changed), ...after], undefined];
  }
}

export function startsOf(wanted: string, text: string): number[] {
  const starts: number[] = [];
  for (let at = wanted === '' ? -1 : text.indexOf(wanted); at !== -1; at = text.indexOf(wanted, at + wanted.length))
    starts.push(at);
  return starts;
}

/** The blocks are of equal length, so that edits leave no short ones behind. */
function blocksOf(text: string): Block[] {
  const count = Math.max(1, Math.round(text.length / BLOCK_LENGTH));
  const length = Math.ceil(text.length / count);
  return Array.from({ length: count }, (_, index) => ({ text: text.slice(index * length, (index + 1) * length) }));
}

/** One for each run of eight letters. An earlier letter has been shifted out of the hash. */
function hashesOf(text: string): Uint16Array {
  const hashes = new Uint16Array(text.length);
  for (let [at, rolling] = [0, 0]; at < text.length; at++) {
    rolling = (rolling << 4) ^ text.charCodeAt(at);
    hashes[at] = Math.imul(rolling, 0x9e3779b1) >>> (32 - FILTER_BITS);
  }
  return hashes.subarray(7);
}

function filterOf(text: string): Uint8Array {
  const filter = new Uint8Array(2 ** FILTER_BITS);
  for (const hash of hashesOf(text)) filter[hash] = 1;
  return filter;
}
