// From format 2 on, an export numbers its lines and ends with a checksum, so that an import can tell damage.
import { checksumOf, checksumText } from '../store/checksum.js';
import { isObject } from '../text/json.js';
import { type InterchangeLine, lineSchema } from './interchange.js';

/** The fields of each type of line that its checksum covers: those that come before `seq` in its schema. */
const CHECKED_FIELDS = new Map(
  lineSchema.options.map(({ shape }) => {
    const fields = Object.keys(shape);
    return [shape.type.value, fields.slice(0, fields.indexOf('seq'))];
  }),
);

/** Covers the values and not their spelling, so other line ends, encodings and orders of keys give the same checksum. */
function checksumOfLine(line: InterchangeLine, before = 0): number {
  const values: Record<string, unknown> = line;
  let checksum = before;
  for (const field of CHECKED_FIELDS.get(line.type) ?? []) {
    const value = values[field] ?? null;
    if (value === null) continue;
    const text =
      typeof value === 'string' ? value : JSON.stringify(value, field === 'http' ? withSortedKeys : undefined);
    checksum = checksumOf(text, checksumOf(`\n${field}=`, checksum));
  }
  return checksum;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Numbers the lines of one export, and gives the last one the checksum. They are not to be changed afterwards. */
export function* withIntegrity(lines: Iterable<InterchangeLine>): Generator<InterchangeLine> {
  let held: InterchangeLine | undefined;
  let checksum = 0;
  let seq = 0;
  for (const line of lines) {
    if (held) yield held;
    checksum = checksumOfLine(line, checksum);
    held = { ...line, seq: ++seq };
  }
  if (held) yield { ...held, checksum: checksumText(checksum) };
}

/** Follows the lines of one export of format 2, from its `recording` line on, to tell whether they are as written. */
export class ExportCheck {
  #checksum = 0;
  /** Lines 1 to this one have come, in order. */
  #inOrder = 0;
  /** The numbers that came after the first gap. */
  readonly #outOfOrder = new Set<number>();
  /** The checksum of each connection's line. */
  readonly #declarations = new Set<number>();
  #hasEnded = false;
  #fault: string | undefined;

  /** Returns false for a line that came before, since a call that is stored twice would count twice. */
  admit(line: InterchangeLine, lineNumber: number): boolean {
    const { seq } = line;
    const isRepeat = this.#isRepeat(line);
    if (this.#fault === undefined && !this.#hasEnded && seq === this.#inOrder + 1) this.#inOrder++;
    else {
      this.#fault ??= `lines were lost, added or moved at line ${lineNumber} of the file that it came from`;
      if (seq !== undefined) this.#outOfOrder.add(seq);
    }

    this.#checksum = checksumOfLine(line, this.#checksum);
    if (line.checksum !== undefined) {
      this.#hasEnded = true;
      if (line.checksum !== checksumText(this.#checksum))
        this.#fault ??= 'the file that it came from was changed after it was exported';
    }
    return !isRepeat;
  }

  /** Why the export is incomplete, once all its lines have been admitted. */
  get loss(): string | undefined {
    return this.#fault ?? (this.#hasEnded ? undefined : 'the file that it came from has lost its last lines');
  }

  #isRepeat(line: InterchangeLine): boolean {
    // Another connection with the same number is no repeat: it belongs to an export that has lost its first line.
    if (line.type === 'connection')
      return this.#declarations.size === this.#declarations.add(checksumOfLine(line)).size;
    const { seq } = line;
    return seq !== undefined && (seq <= this.#inOrder || this.#outOfOrder.has(seq));
  }
}
