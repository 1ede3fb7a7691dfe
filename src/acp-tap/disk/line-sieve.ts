const LF = 0x0a;

/** A scanner needs requests and responses, the reports of calls, and the states of ACP 2. Most traffic is streamed text. */
const SIGNS = ['"id"', '"tool_call', '"state_update"'].map((sign) => Buffer.from(sign));

/** Takes one side's chunks, and leaves out whole lines that cannot matter to a scanner. It parses nothing. */
export class LineSieve {
  #isWithinLine = false;

  /** Returns a copy, which may be empty. A line that spans chunks is kept, since a sign may be in any part of it. */
  sift(bytes: Buffer): Buffer {
    const start = this.#isWithinLine ? bytes.indexOf(LF) + 1 : 0;
    const end = bytes.lastIndexOf(LF) + 1;
    this.#isWithinLine = end < bytes.length;
    const wholeLines = bytes.subarray(start, end);
    if (SIGNS.some((sign) => wholeLines.includes(sign))) return Buffer.from(bytes);
    return Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]);
  }
}
