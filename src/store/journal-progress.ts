import { readFileSync, writeFileSync, writeSync } from 'node:fs';
import { attempt } from '../text/errors.js';
import { checksumOf } from './checksum.js';
import type { JournalPaths } from './journal-format.js';

/** What is known of the tap. Any two of these values differ in several bits, since no checksum covers them. */
export const TapState = {
  running: '-',
  /** The tap's watchdog saw it die, so a copy with this mark was made afterwards. */
  killed: 'K',
  /** Only a reader's temporary copy has this mark. It says that the tap was alive when the copy was made. */
  snapshot: 's',
} as const;
export type TapState = (typeof TapState)[keyof typeof TapState];

/** What a `.progress` file holds: how far the journal reaches at least. It shows that segments have lost their end. */
export interface Progress {
  state: TapState;
  segment: number;
  bytes: number;
}

/** The state (1 byte), then little-endian the segment (4), its size (4), and a checksum of these two (4). */
const PROGRESS_BYTES = 13;
const CHECKSUM_OFFSET = 9;

const content = Buffer.alloc(PROGRESS_BYTES);
const contentView = new DataView(content.buffer, content.byteOffset, PROGRESS_BYTES);
const checkedPart = content.subarray(1, CHECKSUM_OFFSET);

/** The result is valid until the next call: a tap does this for each page that it writes. */
function encode(paths: JournalPaths, { state, segment, bytes }: Progress): Buffer {
  contentView.setUint8(0, state.charCodeAt(0));
  contentView.setUint32(1, segment, true);
  contentView.setUint32(5, bytes, true);
  contentView.setUint32(CHECKSUM_OFFSET, checksumOf(checkedPart, paths.seed), true);
  return content;
}

export function writeProgress(fd: number, paths: JournalPaths, progress: Progress): void {
  if (writeSync(fd, encode(paths, progress), 0, PROGRESS_BYTES, 0) < PROGRESS_BYTES)
    throw new Error('a write was cut short');
}

export function replaceProgress(paths: JournalPaths, progress: Progress): void {
  writeFileSync(paths.progress, encode(paths, progress), { mode: 0o600 });
}

/**
 * Reads a journal's progress, unless that is missing or damaged. A read can fall within a write, so a bad one is
 * repeated.
 */
export function readProgress(paths: JournalPaths): Progress | undefined {
  return readOnce(paths) ?? readOnce(paths) ?? readOnce(paths);
}

function readOnce(paths: JournalPaths): Progress | undefined {
  const bytes = attempt(() => readFileSync(paths.progress));
  if (bytes?.length !== PROGRESS_BYTES) return undefined;
  if (bytes.readUInt32LE(CHECKSUM_OFFSET) !== checksumOf(bytes.subarray(1, CHECKSUM_OFFSET), paths.seed))
    return undefined;
  const state = Object.values(TapState).find((known) => known.charCodeAt(0) === bytes[0]);
  return state && { state, segment: bytes.readUInt32LE(1), bytes: bytes.readUInt32LE(5) };
}
