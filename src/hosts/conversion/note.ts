import { z } from 'zod';
import { attempt } from '../../text/errors.js';
import { asString } from '../../text/json.js';
import { type Entry, variablesOf } from '../entries.js';

/**
 * A converted entry says in this variable what it was, so that `unwrap` needs nothing but the file. Hosts keep an
 * entry's variables when they write their file anew, and drop comments and keys that they do not know.
 */
export const NOTE_VARIABLE = 'TAPS_ORIGINAL_ENTRY';

const NOTE = z.object({
  /** The members that were taken out, with null for each carried value. */
  fields: z.record(z.string(), z.unknown()),
  /** Their text, with a hole for each carried value. Each piece has its distance from the members that were added. */
  layout: z.array(z.tuple([z.number(), z.string()])),
  /** The keys that were added. The last holds the variables. */
  added: z.array(z.string()),
  /** Values that live on in a variable, after a prefix. So no secret is kept twice, and a renewed one stays. */
  carried: z.array(z.tuple([z.string(), z.string(), z.array(z.string())])),
  /** The other variables that were added. */
  fixed: z.record(z.string(), z.string()),
  /** For a registry agent, the command behind the tap and the version in the registry. */
  agent: z.object({ command: z.array(z.string()), version: z.string() }).optional(),
});

export type Note = z.infer<typeof NOTE>;

/** The note is written in base64, so that no host takes a part of it for a placeholder. */
export function encodeNote(note: Note): string {
  return Buffer.from(JSON.stringify(note)).toString('base64url');
}

export function noteOf(entry: Entry): Note | undefined {
  const encoded = asString(variablesOf(entry)[NOTE_VARIABLE]);
  return encoded ? attempt(() => NOTE.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()))) : undefined;
}

export function holeFor(index: number): string {
  return `\0${index}\0`;
}

export function fillHoles(text: string, values: string[]): string {
  return text
    .split('\0')
    .map((part, index) => (index % 2 === 0 ? part : (values[Number(part)] ?? '')))
    .join('');
}
