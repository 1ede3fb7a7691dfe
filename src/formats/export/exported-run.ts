import * as z from 'zod/mini';
import type { Connection, Frame } from '../../protocol/frame.js';
import { FLAG, FUNCTION, NAME } from '../../query/options.js';
import type { RunView } from '../../query/run-view.js';
import { CannotTellError, TapsError } from '../../text/errors.js';
import { oneSession } from './one-session.js';
import type { ExportOptions } from './options.js';

export const EXPORT_RULES = {
  session: NAME,
  mask: FLAG,
  redact: z.array(NAME, 'must be a list of texts, none of them empty'),
  onMask: FUNCTION,
};

/** A run as it leaves the database, for as long as the view's reader is open. */
export interface ExportedRun {
  name: string;
  startedAt: number;
  connections: Connection[];
  /** In order of time. They keep their numbers, so those of one session have gaps. */
  frames(): Iterable<Frame>;
}

/** Selects and masks what every format exports. `keepsSettings` leaves `--no-mask` settings that are no credentials. */
export function exportedRun(
  view: RunView,
  { session, mask = true, redact = [], onMask }: ExportOptions,
  keepsSettings = false,
): ExportedRun {
  if (view.backlogs.length > 0) throw new CannotTellError(`The export would lack frames: ${view.backlogs.join('; ')}`);
  if (!mask && redact.length > 0) throw new TapsError('USAGE', 'An export that is not masked cannot be redacted.');
  const { name, startedAt } = view.row;
  const { connections, frames } =
    session === undefined ? { connections: view.connections, frames: () => view.frames() } : oneSession(view, session);
  if (!mask) return { name, startedAt, connections, frames };

  // A secret that only another session names may still be used in this one.
  const secrets = view.newSecrets(redact);
  for (const frame of view.frames()) secrets.add(frame);
  secrets.masker.keepsSettings = keepsSettings;
  secrets.masker.onMask = ({ kind }, text) => onMask?.({ kind, mask: text });
  return {
    name: secrets.masker.text(name),
    startedAt,
    connections: connections.map((connection) => secrets.maskConnection(connection)),
    frames: () => secrets.maskFrames(frames),
  };
}
