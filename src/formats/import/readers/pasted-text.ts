// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one
const COLOUR = /\u001b\[[\d;]*[mK]/g;
/** A line of a log with a no-break space in its prefix, where no log writes one. */
const RESPACED = /^[ \t\u00a0]*\d{4}-\d\d-\d\d[^{"\r\n\u00a0]{0,60}\u00a0[^\r\n]*/gm;

/** Undoes what a terminal or a web page did to lines of a log. JSON has no colour codes of its own: it escapes them. */
export function withoutPasteMarks(text: string): string {
  if (!text.includes('\u001b') && !text.includes('\u00a0')) return text;
  return text.replace(COLOUR, '').replace(RESPACED, (line) => line.replaceAll('\u00a0', ' '));
}
