import { checksumText } from '../../../store/checksum.js';
import { checksumOfLine } from '../../export-checksum.js';
import type { InterchangeLine } from '../../interchange.js';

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

  /** False for a line that came before: a call that is stored twice would count twice. */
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
