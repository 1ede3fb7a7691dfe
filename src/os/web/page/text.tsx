import type { JSX } from 'preact';
import { printable } from '../../../text/text.js';

/** Recorded text with its line breaks and tabs. Other controls, and marks that reorder text, are shown as escapes. */
export function visible(text: string): string {
  return text.replace(/\r\n|[^\n\t\r]+|\r/g, (part) => (part === '\r\n' ? '\n' : printable(part)));
}

/** Recorded text on one line, kept apart from the direction of the text around it. */
export function Line({ text }: { text: string }): JSX.Element {
  return <bdi dir="ltr">{printable(text)}</bdi>;
}
