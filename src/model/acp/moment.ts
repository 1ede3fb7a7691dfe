import type { Frame } from '../../protocol/frame.js';
import { isObject, type JsonObject } from '../../text/json.js';
import type { Entry, Turn } from '../session.js';

/** Where in its session a message falls. */
export interface Moment {
  frame: Frame;
  turn: Turn | undefined;
  replayed: boolean;
  version: number;
}

/** The fields that every entry has. */
export function entryAt(
  { frame, turn, replayed }: Moment,
  { _meta }: JsonObject,
): Pick<Entry, 'frame' | 'at' | 'turn' | 'replayed' | 'meta'> {
  return {
    frame: frame.number,
    at: frame.at,
    turn: turn?.number ?? null,
    replayed,
    meta: isObject(_meta) ? _meta : null,
  };
}
