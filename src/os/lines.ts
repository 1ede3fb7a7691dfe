const LF = 0x0a;

/** The lines of a stream, each with its LF if it has one. Unlike `readline`, this keeps every byte, and breaks only at LF. */
export async function* linesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const pieces: Buffer[] = [];
  for await (let chunk of stream) {
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF)) {
      yield Buffer.concat([...pieces.splice(0), chunk.subarray(0, end + 1)]);
      chunk = chunk.subarray(end + 1);
    }
    if (chunk.length > 0) pieces.push(chunk);
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}

export function withoutLf(line: Buffer): Buffer {
  return line.at(-1) === LF ? line.subarray(0, -1) : line;
}
