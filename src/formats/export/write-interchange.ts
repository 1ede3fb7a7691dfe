import { randomUUID } from 'node:crypto';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import ndjson from 'ndjson';
import type { Connection, Frame } from '../../protocol/frame.js';
import { validateOptions } from '../../query/options.js';
import type { Run } from '../../query/run.js';
import { RunView } from '../../query/run-view.js';
import { readEach } from '../../store/reader.js';
import { printableLines, slicesOf } from '../../text/text.js';
import { withIntegrity } from '../integrity.js';
import { INTERCHANGE_FORMAT, type InterchangeLine, type LineOf } from '../interchange.js';
import { type ExportedRun, exportedRun } from './exported-run.js';
import { EXPORT_OPTIONS, type ExportOptions } from './options.js';

/** A write for each line would cost more than making the line. */
const WRITE_CHARACTERS = 65_536;
/**
 * This text stands in for a long line. It is longer than a stream's buffer, so that no more than one long line waits at
 * a time.
 */
const STAND_IN = randomUUID().repeat(2000);

/** Writes a run in the interchange format, and ends the stream. */
export async function exportRun(run: Run, output: Writable, options: ExportOptions = {}): Promise<void> {
  validateOptions('export options', options, EXPORT_OPTIONS);
  const lines = readEach(run.db, (reader) => linesOf(exportedRun(RunView.open(reader, run.name), options, true)));
  const longLines: string[] = [];
  const source = Readable.from(setAside(withIntegrity(lines), longLines), { highWaterMark: 1 });
  const complete = (text: AsyncIterable<string>): AsyncIterable<string> => escapeControls(putBack(text, longLines));
  await pipeline(source, ndjson.stringify().setEncoding('utf8'), complete, output);
}

/** Escapes can make a line six times as long, so a long one is serialised apart from its frame, in slices. */
function* setAside(lines: Iterable<InterchangeLine>, longLines: string[]): Generator<InterchangeLine> {
  for (const line of lines) {
    const isLong = line.type === 'frame' && line.line.length > WRITE_CHARACTERS;
    if (isLong) longLines.push(line.line);
    yield isLong ? { ...line, line: STAND_IN } : line;
  }
}

async function* putBack(text: AsyncIterable<string>, longLines: string[]): AsyncGenerator<string> {
  for await (const chunk of text) {
    for (const [index, part] of chunk.split(STAND_IN).entries()) {
      if (index > 0) for (const slice of slicesOf(longLines.shift() ?? '')) yield JSON.stringify(slice).slice(1, -1);
      yield part;
    }
  }
}

/** JSON leaves some control characters as they are, and an export may be printed. */
async function* escapeControls(text: AsyncIterable<string>): AsyncGenerator<string> {
  let held = '';
  for await (const chunk of text) {
    held += printableLines(chunk.replaceAll('\r', ''));
    if (held.length < WRITE_CHARACTERS) continue;
    yield held;
    held = '';
  }
  if (held !== '') yield held;
}

function* linesOf(run: ExportedRun): Generator<InterchangeLine> {
  yield { type: 'recording', format: INTERCHANGE_FORMAT };

  // Each connection is announced in its place in time, and in any case before its first frame.
  const { connections } = run;
  const positions = new Map(connections.map(({ id }, position) => [id, position]));
  let announced = 0;
  for (const frame of run.frames()) {
    const own = positions.get(frame.connection) ?? 0;
    for (let next = connections[announced]; next; next = connections[++announced]) {
      if (announced > own && next.startedAt > frame.at) break;
      yield connectionLine(next, run.name);
    }
    yield frameLine(frame);
  }
  for (const connection of connections.slice(announced)) yield connectionLine(connection, run.name);
  for (const observation of run.observations()) yield { type: 'observation', ...observation };

  // A live connection gets no end line, which makes it incomplete for whoever imports it.
  for (const { id, endedAt, exitCode, signal, loss } of run.connections.toReversed()) {
    if (endedAt !== null) yield { type: 'end', connection: id, at: endedAt, ...given({ exitCode, signal, loss }) };
  }
}

function connectionLine(connection: Connection, run: string): LineOf<'connection'> {
  const { id, protocol, name, parent, startedAt: at, nameGuessed, command, cwd, url, mask, timed } = connection;
  const details = given({ nameGuessed, command, cwd, url });
  const switches = { mask: mask ? undefined : false, timed: timed ? undefined : false };
  return { type: 'connection', id, run, protocol, name, parent, at, ...details, ...switches };
}

/** A line leaves out the fields that are null or false. */
function given<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => (value ?? false) !== false),
  ) as Partial<Fields>;
}

function frameLine(frame: Frame): LineOf<'frame'> {
  const { connection, at, from, line, base64, sent, sentBase64, masked, cut, unterminated, http, note } = frame;
  const flags = { masked: masked || undefined, cut: cut || undefined, unterminated: unterminated || undefined };
  return { type: 'frame', connection, at, from, line, base64, sent, sentBase64, ...flags, http, note };
}
