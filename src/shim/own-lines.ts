import { write } from 'node:fs';
import { messageOf } from '../model/errors.js';
import type { Protocol } from '../model/frame.js';
import { printable } from '../model/text.js';

export function ownLine(protocol: Protocol, text: string): string {
  return `${protocol}-tap: ${printable(text)}\n`;
}

/** It does not wait, since nobody may be reading. */
export function say(protocol: Protocol, text: string): void {
  write(2, ownLine(protocol, text), () => {});
}

export function warnNotRecording(protocol: Protocol, db: string | undefined, error: unknown): void {
  say(protocol, `not recording${db === undefined ? '' : ` to ${db}`}: ${messageOf(error)}. Traffic still flows.`);
}
