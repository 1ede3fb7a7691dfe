// What an agent may say about a call beside its result, or in its place. None of it is a fact of the result.
import { spell } from '../../../text/json.js';
import { utf8Length } from '../../../text/text.js';
import type { ReportedCall, WireCall } from '../sides.js';
import { hasInOrder } from './reshapings.js';

const DURATION = /\d[\d.,]* ?(?:[mµn]?s|(?:milli)?sec(?:ond)?s?)\b/gi;
const SIZE = /(\d[\d.,]*) ?(?:([km])i?b|bytes?|char(?:acter)?s?|tokens?)\b/gi;
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)?/g;
const PATH = /(?<![\w/])(?:~?\/|[a-z]:\\)[^\s"'`]+/gi;
/** Matches a last paragraph that an agent adds for its model. */
const REMINDER = /\n\n\W[\w -]{0,20}reminder\W.{0,500}$/is;
const MAX_NOTE_LENGTH = 1000;
const MIN_SET_ASIDE_LENGTH = 4000;

/** A text without what measures the call, or repeats its request: its time, its size, its names and its arguments. */
export function withoutRemarks(text: string, { report }: ReportedCall, { mcp, server, args }: WireCall): string {
  const values = Object.entries(args).flatMap(([key, value]) =>
    ['=', ': ', '":', '": '].flatMap((sign) => [key + sign + spell(value), `${key + sign}"${spell(value)}"`]),
  );
  const names = [report.entry.toolCallId, mcp.tool, ...server.names].filter((name) => /\D\d|\d\D/.test(name));
  return [...values, ...names].reduce(
    (rest, known) => rest.replace(known, ' '),
    withoutMeasures(text.replace(REMINDER, '')),
  );
}

export function withoutMeasures(text: string): string {
  return [TIMESTAMP, DURATION, SIZE].reduce((rest, pattern) => rest.replace(pattern, ' '), text);
}

/** Whether a line tells that a long text was put in a file: it has a path, the text's size, and no other number. */
export function isNoteOnFile(line: string, texts: string[]): boolean {
  if (line.length > MAX_NOTE_LENGTH) return false;
  const words = line.replace(PATH, ' ');
  const [size, ...others] = words.matchAll(SIZE);
  if (words === line || !size || others.length > 0 || /\d/.test(words.replace(SIZE, ' '))) return false;
  return isSizeOfLongText(size, texts);
}

/**
 * Whether a note on such a file goes on for several lines, or has a preview in some form. Its words are then the agent's
 * own, so only the numbers of each line are held against the text. The last of them may be cut short.
 */
export function isNoteWithPreview(text: string, texts: string[]): boolean {
  const words = text.replace(PATH, ' ');
  const [size] = words.matchAll(SIZE);
  if (words === text || !size || !/too large|truncated/i.test(words) || !isSizeOfLongText(size, texts)) return false;
  const numbersIn = (part: string): string => ` ${(part.match(/\d+/g) ?? []).join(' ')}`;
  const known = numbersIn(texts.join('\n').replace(SIZE, ' '));
  return hasInOrder(known, words.replace(SIZE, ' ').split('\n').map(numbersIn));
}

function isSizeOfLongText([, digits = '', prefix = '']: RegExpMatchArray, texts: string[]): boolean {
  const bytes = Number(digits.replaceAll(',', '')) * 1024 ** ['', 'k', 'm'].indexOf(prefix.toLowerCase());
  // Each agent counts in its own way, and rounds.
  const isItsSize = (text: string): boolean => bytes >= text.length / 2 && bytes <= utf8Length(text) * 2;
  return [...texts, texts.join('\n')].some((text) => text.length >= MIN_SET_ASIDE_LENGTH && isItsSize(text));
}
