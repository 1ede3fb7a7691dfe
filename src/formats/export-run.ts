import { isUtf8 } from 'node:buffer';
import { CannotTellError } from '../model/errors.js';
import type { Connection, Frame } from '../model/frame.js';
import { FLAG, NAME, type Rule } from '../query/options.js';
import type { RunView } from '../query/run-view.js';
import { maskCommand, maskLine } from '../store/mask.js';
import type { Range } from '../store/secrets.js';
import type { ExportOptions } from './export-options.js';
import { findSplitTokens, maskPiece } from './export-pieces.js';
import { selectorOfSession } from './export-session.js';
import { maskTokens, maskTokensInLine, maskTokensInValue } from './export-tokens.js';

export type { ExportOptions };

export const EXPORT_RULES: Record<keyof ExportOptions, Rule> = { session: NAME, mask: FLAG };

/** A run as it leaves the database, for as long as the view's reader is open. */
export interface ExportedRun {
  name: string;
  startedAt: number;
  connections: Connection[];
  /** In order of time. They keep their numbers, so those of one session have gaps. */
  frames(): Iterable<Frame>;
}

/**
 * What every format exports. A connection that was recorded with `--no-mask` also gets the masks of the taps, unless
 * the export is a `faithful` copy.
 */
export function exportedRun(view: RunView, { session, mask = true }: ExportOptions, faithful = false): ExportedRun {
  if (view.backlogs.length > 0) throw new CannotTellError(`The export would lack frames: ${view.backlogs.join('; ')}`);
  const run = session === undefined ? wholeRun(view) : oneSession(view, session);
  if (!mask) return run;

  const unmasked = new Set(run.connections.filter((one) => !one.mask && !faithful).map(({ id }) => id));
  const splitTokens = findSplitTokens(run.frames());
  return {
    name: maskTokens(run.name),
    startedAt: run.startedAt,
    connections: run.connections.map((connection) => {
      const { id, command } = connection;
      return maskTokensInValue({
        ...connection,
        command: command && unmasked.has(id) ? maskCommand(command) : command,
      });
    }),
    *frames() {
      for (const frame of run.frames())
        yield maskFrame(frame, splitTokens.get(frame.number), unmasked.has(frame.connection));
    },
  };
}

function wholeRun(view: RunView): ExportedRun {
  const { row, connections } = view;
  return { name: row.name, startedAt: row.startedAt, connections, frames: () => view.frames() };
}

function oneSession(view: RunView, session: string): ExportedRun {
  const isKept = selectorOfSession(view, session);
  const shortened = new Set<string>();
  for (const frame of view.frames()) if (!isKept(frame)) shortened.add(frame.connection);
  const loss = `only session ${session} was exported`;
  return {
    ...wholeRun(view),
    connections: view.connections.map((connection) =>
      shortened.has(connection.id) ? { ...connection, complete: false, loss: connection.loss ?? loss } : connection,
    ),
    *frames() {
      for (const frame of view.frames()) if (isKept(frame)) yield frame;
    },
  };
}

function maskFrame(frame: Frame, splitTokens: Range[] | undefined, likeTheTaps: boolean): Frame {
  const maskText = (text: string): string => maskTokensInLine(likeTheTaps ? maskLine(text) : text);
  const [line, base64] = maskBytes(splitTokens ? maskPiece(frame, splitTokens) : frame.line, frame.base64, maskText);
  const [sent, sentBase64] = frame.sent === undefined ? [] : maskBytes(frame.sent, frame.sentBase64, maskText);
  const http = maskTokensInValue(frame.http);
  const note = maskTokensInValue(frame.note);
  if (line === frame.line && sent === frame.sent && http === frame.http && note === frame.note) return frame;
  return { ...frame, line, base64, sent, sentBase64, http, note, masked: true };
}

/** Latin-1 maps bytes to characters one to one, so bytes that are no UTF-8 survive. */
function maskBytes(
  text: string,
  base64: string | undefined,
  maskText: (text: string) => string,
): [text: string, base64?: string] {
  if (base64 === undefined) return [maskText(text)];
  const bytes = Buffer.from(maskText(Buffer.from(base64, 'base64').toString('latin1')), 'latin1');
  return [bytes.toString(), isUtf8(bytes) ? undefined : bytes.toString('base64')];
}
