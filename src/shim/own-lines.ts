import { write } from 'node:fs';
import type { Protocol } from '../protocol/frame.js';
import { journalFolder } from '../store/journal-format.js';
import { messageOf } from '../text/errors.js';
import { printable } from '../text/text.js';
import { ownErrors } from './streams.js';

export function ownLine(protocol: Protocol, text: string): string {
  return `${protocol}-tap: ${printable(text)}\n`;
}

/** Writes a line to stderr without waiting, since nobody may be reading. */
export function say(protocol: Protocol, text: string): void {
  write(2, ownLine(protocol, text), () => {});
}

/** Resolves once the line is written. */
export function warnUnmasked(protocol: Protocol, db: string, problem: string): Promise<void> {
  const text = `the journal in ${journalFolder(db)} stays unmasked: ${problem.replace('\n', '. ')}`;
  return new Promise((resolve) => ownErrors().write(Buffer.from(ownLine(protocol, text)), () => resolve()));
}

export function warnNotRecording(protocol: Protocol, db: string | undefined, error: unknown): void {
  say(protocol, `not recording${db === undefined ? '' : ` to ${db}`}: ${messageOf(error)}. Traffic still flows.`);
}
