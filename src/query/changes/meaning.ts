// Chooses a reading that forgives only what the formatters of a file are known to change. All else in it counts.

import { readCode } from './code-reading.js';
import { languageOf } from './code-tokens.js';
import { type FileType, typeOf } from './file-types.js';
import { type Read, squeezed } from './readings.js';

const STRING = /(?<!\\)"(?:\\.|[^"\\\n]){0,2000}"|(?<![\w\\'])'(?:\\.|''|[^'\\\n]){0,2000}'(?!\w)/g;
/** The kind of its quotes decides what such a text means. */
const [ESCAPE, INTERPOLATION] = [/\\[^'"]/, /\\[^'"]|\$[a-z_{]|#[{@$]/i];

const replacing =
  (part: RegExp, by = ''): Read =>
  (text) =>
    text.replace(part, by);
const lowering =
  (part: RegExp): Read =>
  (text) =>
    text.replace(part, (found) => found.toLowerCase());

/** Spells each string as one word, which no later step changes. Its quotes count if it has the given sign. */
function stringsAsWords(needsQuotes?: RegExp): Read {
  return (text) =>
    text.replace(STRING, (string) => {
      const content = string.slice(1, -1).replace(/\\(['"])|'(')/g, '$1$2');
      // Formatters also format the code within a string.
      const kept = needsQuotes?.test(content) ? string[0] + content.replace(/(?<=[$#])\{[^{}]*\}/g, squeezed) : content;
      return ` text${kept.replace(/[^a-y\d]/g, (letter) => `z${letter.charCodeAt(0)}z`)} `;
    });
}

// Each of these steps takes one habit of formatters out of a text.
const lineBreaks = replacing(/\s+/g, ' ');
const indentation: Read = (text) => text.replace(/\s+/g, (gap) => (gap.includes('\n') ? '\n' : ' '));
/** Formatters also put a space between Latin letters and those of other scripts. */
const spacesAtSigns = replacing(/(?<![\p{LC}\d]) | (?![\p{LC}\d])/gu);
const lastSeparator = replacing(/[,;] ?(?=[)\]}]|\/[/*]|# |$)/g);
const caseOfNumbers = lowering(/(?<![\w-])(\d\w*|#[\da-f]{3,8}\b)/gi);
const keywordsInCapitals = lowering(/(?<![\w.#$"'-]|[^<]\/)[A-Z][A-Z\d-]*(?![\w-])/g);
/** The bracket of a link or of a call stays directly after a `]`. The commas of a type may become semicolons. */
const punctuation = replacing(/(?<!\])\(|[){};'"`]|,(?= ?["']?\w+["']?\?? ?:)/g, ' ');
const escapes = replacing(/\\/g);
const widthOfRules = replacing(/-{4,}/g, '---');

const LAYOUT = [widthOfRules, lineBreaks, lastSeparator, caseOfNumbers, spacesAtSigns];
const LAYOUT_AND_PUNCTUATION = [escapes, lineBreaks, lastSeparator, punctuation, ...LAYOUT];
const SHELL = [
  replacing(/\\\r?\n/g, ' '),
  indentation,
  // A space or a line break after this bracket counts, unlike one after the pattern of a `case`.
  replacing(/\$\(([^()]*)\)/g, '$($1)$'),
  // A number directly before a redirection belongs to it.
  replacing(/ (?=[<>])(?<!\s\d+ )|(?<=[<>;|&(]|\)(?!\$)) | (?=[;|&()])/g),
  replacing(/[;\n]+/g, ';'),
  replacing(/(?<=[(){|&]|\b(?:then|do|else|in))[; ]|[; ](?=[){#]|(?:then|do|in)\b)/g),
];

const HABITS: Partial<Record<FileType, Read[]>> = {
  shell: SHELL,
  docker: [lowering(/^[a-z]+ /gim), ...SHELL],
  yaml: [
    lineBreaks,
    // Without its quotes, a number or a boolean is no text.
    replacing(/(?<![\w'\\])(["'])(?!(?:true|false|yes|no|on|off|null)\1)([a-z][\w./ -]*)\1(?!')/gi, '$2'),
    stringsAsWords(ESCAPE),
    lineBreaks,
    lastSeparator,
    replacing(/(?<=[[{,#]) | (?=[\]},]|: )/g),
  ],
  css: [
    replacing(/(?<=[=(])(["'])([\w./-]+)\1/g, '$2'),
    stringsAsWords(),
    lineBreaks,
    lastSeparator,
    caseOfNumbers,
    keywordsInCapitals,
    replacing(/(?<=[{};,>+~=!/*([:]) | (?=[{};,>+~=!/*()\]]|: )/g),
  ],
  // These files may hold code of any language.
  html: [keywordsInCapitals, ...LAYOUT_AND_PUNCTUATION],
  markdown: LAYOUT_AND_PUNCTUATION,
  anyLanguage: LAYOUT_AND_PUNCTUATION,
  php: [stringsAsWords(INTERPOLATION), keywordsInCapitals, ...LAYOUT_AND_PUNCTUATION],
  likeRuby: [stringsAsWords(INTERPOLATION), ...LAYOUT_AND_PUNCTUATION],
  likeSql: [stringsAsWords(/^/), lowering(/.+/g), ...LAYOUT],
  unformatted: [(text) => text.replace(/\s+/g, (gap) => gap.replace(/^\s*\n/, '\n'))],
  other: [stringsAsWords(ESCAPE), ...LAYOUT],
};

export function readingOfMeaning(path: string): Read {
  const [language, type] = [languageOf(path), typeOf(path)];
  if (language) return (text) => readCode(text, language);
  const read: Read = (text) =>
    (HABITS[type] ?? []).reduce((rest, forgive) => forgive(rest), text.normalize('NFC').trim()).trim();
  return type === 'yaml' ? (text) => `${nestingOf(text)} ${read(text)}` : read;
}

/** For each key and each item of a list, how many lines up its parent is. The dash of an item counts as indentation. */
function nestingOf(yaml: string): string {
  const parents: { indent: number; line: number }[] = [];
  // A formatter may give each key between braces a line of its own.
  const blocks = yaml.replace(/\{(?:[^{}]|\{[^{}]*\})*(?:\}|$)/g, '');
  const starts = blocks.match(/^ *(- +)+|^ *(?=[\w"'][^\n:]*:(\s|$))/gm) ?? [];
  return starts
    .map(({ length: indent }, line) => {
      parents.splice(parents.findLastIndex((parent) => parent.indent < indent) + 1);
      const distance = line - (parents.at(-1)?.line ?? line);
      parents.push({ indent, line });
      return distance;
    })
    .join();
}
