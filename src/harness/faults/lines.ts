import type { Readable } from 'node:stream';

/** The lines of a stream with their LF, as bytes, so that a line which no fault touches is passed on exactly. */
export async function* linesOf(stream: Readable): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  for await (let chunk of stream as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf('\n'); end !== -1; end = chunk.indexOf('\n')) {
      yield Buffer.concat([...parts, chunk.subarray(0, end + 1)]);
      [parts, chunk] = [[], chunk.subarray(end + 1)];
    }
    if (chunk.length > 0) parts.push(chunk);
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}
