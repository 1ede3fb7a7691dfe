import { h, type JSX } from 'preact';
import { printable } from '../../../text/text.js';

/** Recorded text with its line breaks and tabs. Other controls, and marks that reorder text, are shown as escapes. */
export function visible(text: string): string {
  return text.replace(/\r\n|[^\n\t\r]+|\r/g, (part) => (part === '\r\n' ? '\n' : printable(part)));
}

type LineProps = { text: string; as?: 'h2' | 'h3' | 'p' | 'b' | 'dt' | 'dd' | 'code'; class?: string; title?: string };

/** Recorded text on one line. `dir` keeps it apart from the direction of the text around it. */
export function Line({ text, as, ...attributes }: LineProps): JSX.Element {
  return h(as ?? 'bdi', { ...attributes, dir: 'ltr' }, printable(text));
}
