const LF = 0x0a;

/** In ACP 2 an agent can begin a turn by itself, and announces that with a `state_update`. */
const SIGN_OF_STATE = Buffer.from('state_update');
/** A scanner needs requests and responses, the reports of calls, and those states. Most traffic is streamed text. */
const SIGNS = [Buffer.from('"id"'), Buffer.from('"tool_call'), SIGN_OF_STATE];

/** Takes one side's chunks, and leaves out whole lines that cannot matter to a scanner. It parses nothing. */
export class LineSieve {
  #isWithinLine = false;

  /**
   * Returns a copy of what matters, if anything does. A line that spans chunks is kept, since a sign may be in any part
   * of it. Between turns, an agent's chunk is only wanted if it may begin one.
   */
  sift(bytes: Buffer, wanted: 'all' | 'own-turn'): Buffer | undefined {
    const start = this.#isWithinLine ? bytes.indexOf(LF) + 1 : 0;
    const end = bytes.lastIndexOf(LF) + 1;
    this.#isWithinLine = end < bytes.length;
    if (wanted === 'own-turn' && !bytes.includes(SIGN_OF_STATE)) return undefined;
    const wholeLines = bytes.subarray(start, end);
    if (SIGNS.some((sign) => wholeLines.includes(sign))) return Buffer.from(bytes);
    if (wholeLines.length === bytes.length) return undefined;
    return Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]);
  }
}
