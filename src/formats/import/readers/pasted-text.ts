import { stripVTControlCharacters } from 'node:util';

/** A line of a log with a no-break space in its prefix, where no log writes one. */
const RESPACED = /^[ \t\u00a0]*\d{4}-\d\d-\d\d[^{"\r\n\u00a0]{0,60}\u00a0[^\r\n]*/gm;

/** Undoes what a terminal or a web page did to lines of a log. JSON has no colour codes of its own: it escapes them. */
export function withoutPasteMarks(text: string): string {
  // A JSON string may hold U+009B as it is, which would be taken for the start of a colour code.
  const plain = text.includes('\u001b') ? stripVTControlCharacters(text) : text;
  return plain.replace(RESPACED, (line) => line.replaceAll('\u00a0', ' '));
}
