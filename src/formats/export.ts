import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import ndjson from 'ndjson';
import { CannotTellError } from '../model/errors.js';
import type { Connection, Frame } from '../model/frame.js';
import { printableLines } from '../model/text.js';
import { NAME, validateOptions } from '../query/options.js';
import type { Run } from '../query/run.js';
import { RunView } from '../query/run-view.js';
import { readEach } from '../store/reader.js';
import { INTERCHANGE_FORMAT, type InterchangeLine, type LineOf } from './interchange.js';

export interface ExportOptions {
  /** Leaves out other sessions, and calls that are not known to be this one's. That makes a connection incomplete. */
  session?: string;
}

/** Writes a run in the interchange format, and ends the stream. */
export async function exportRun(run: Run, output: Writable, options: ExportOptions = {}): Promise<void> {
  validateOptions('export options', options, { session: NAME });
  const lines = readEach(run.db, (reader) => linesOf(RunView.open(reader, run.name), options));
  await pipeline(Readable.from(lines), ndjson.stringify().setEncoding('utf8'), escapeControls, output);
}

/** JSON leaves some control characters as they are, and an export may be printed. */
async function* escapeControls(text: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const chunk of text) yield printableLines(chunk.replaceAll('\r', ''));
}

function* linesOf(view: RunView, { session }: ExportOptions): Generator<InterchangeLine> {
  if (view.backlogs.length > 0) throw new CannotTellError(`The export would lack frames: ${view.backlogs.join('; ')}`);
  const sessions = session === undefined ? undefined : view.frameSessions(session);
  yield { type: 'recording', format: INTERCHANGE_FORMAT };

  // Each connection is announced in its place in time, and in any case before its first frame.
  const waiting = view.connections.toReversed();
  const announced = new Set<string>();
  const shortened = new Set<string>();
  for (const frame of view.frames()) {
    for (
      let next = waiting.at(-1);
      next && (next.startedAt <= frame.at || !announced.has(frame.connection));
      next = waiting.at(-1)
    ) {
      announced.add(next.id);
      waiting.pop();
      yield connectionLine(next, view.row.name);
    }
    const owner = sessions?.get(frame.number);
    if (owner === undefined || owner === session) yield frameLine(frame);
    else shortened.add(frame.connection);
  }
  for (const connection of waiting.toReversed()) yield connectionLine(connection, view.row.name);

  // A live connection gets no end line, which makes it incomplete for whoever imports it.
  for (const { id, endedAt, exitCode, signal, loss } of view.connections.toReversed()) {
    if (endedAt === null) continue;
    yield {
      type: 'end',
      connection: id,
      at: endedAt,
      exitCode: exitCode ?? undefined,
      signal: signal ?? undefined,
      loss: loss ?? (shortened.has(id) ? `only session ${session} was exported` : undefined),
    };
  }
}

function connectionLine(connection: Connection, run: string): LineOf<'connection'> {
  const { id, protocol, name, parent, startedAt, nameGuessed, command, cwd, url, mask, timed } = connection;
  const extras = { nameGuessed: nameGuessed || undefined, command: command ?? undefined, cwd: cwd ?? undefined };
  return {
    type: 'connection',
    id,
    run,
    protocol,
    name,
    parent,
    at: startedAt,
    ...extras,
    url: url ?? undefined,
    mask: mask ? undefined : false,
    timed: timed ? undefined : false,
  };
}

function frameLine({
  connection,
  at,
  from,
  line,
  base64,
  sent,
  sentBase64,
  masked,
  cut,
  unterminated,
  http,
  note,
}: Frame): LineOf<'frame'> {
  const flags = { masked: masked || undefined, cut: cut || undefined, unterminated: unterminated || undefined };
  return { type: 'frame', connection, at, from, line, base64, sent, sentBase64, ...flags, http, note };
}
