// Chooses a reading that keeps all of a file that its formatters never change.

import { readCode } from './code-reading.js';
import { languageOf } from './code-tokens.js';
import { type Read, squeezed } from './readings.js';

/** Formatters of these files change the case of keywords, tags or colours. */
const IGNORES_CASE =
  /(\.(s?css|less|sql|html?|vue|svelte|astro|php|ps1|bat|cmd|cmake|f\d*)|Dockerfile|CMakeLists\.txt)$/i;
/** Formatters of these files add and drop brackets and separators. So may one of a script that has no extension. */
const IGNORES_SIGNS =
  /(\.(rb|kts?|swift|scala|groovy|dart|lua|php|exs?|hs|ml|html?|vue|svelte|astro|mdx?)|\/[a-z][^./]*)$/;
/** In these, a tab has a meaning. */
const KEEPS_TABS = /(\.(tsv|mk)|Makefile)$/i;
const SHELL = /\.(ba|z)?sh$/;
const YAML = /\.ya?ml$/;
/** Without its quotes, such a value of YAML or TOML is no text. */
const QUOTED_VALUE = /["'](true|false|yes|no|on|off|null|[\d.]+)["']/g;
/** These parts of a file count in spite of their spaces, quotes or case, so each is spelled as words of its own. */
const KEPT_PARTS: [files: RegExp, part: RegExp, spell: Read][] = [
  [/\.(ya?ml|toml)$/, QUOTED_VALUE, (value) => `text ${value}`],
  [/\.sql$/i, /(?<!\w)'[\w ]*'/g, (text) => `text ${text.replace(/[A-Z]/g, 'upper$&')}`],
  // The space before a class selects within an element.
  [/\.css$/, /(?<=[\w)\]])\s+\.(?=[a-z])/gi, () => ' within .'],
];
/** A formatter moves these words of a script to another line. */
const SHELL_KEYWORD = /(?: ;)? \b(then|do|else|in)(?: ;)?(?= |$)/g;

export function readingOfMeaning(path: string): Read {
  const read = readingOfLanguage(path);
  const [, part, spell] = KEPT_PARTS.find(([files]) => files.test(path)) ?? [];
  return part && spell ? (text) => read(text.replace(part, spell)) : read;
}

function readingOfLanguage(path: string): Read {
  const language = languageOf(path);
  if (language) return (text) => readCode(text, language);
  if (SHELL.test(path)) return commandsIn;
  if (YAML.test(path)) return (text) => `${wordsOf(text)} ${nestingOf(text)}`;
  const readWords: Read = IGNORES_CASE.test(path) ? (text) => wordsOf(text).toLowerCase() : wordsOf;
  if (IGNORES_SIGNS.test(path)) return readWords;
  const signs = KEEPS_TABS.test(path) ? /[,;(){}\t]/g : /[,;(){}]/g;
  return (text) => `${readWords(withSignsAsWords(text, signs))} ${quotedIn(text)}`;
}

/** A formatter adds and drops a separator where a list ends. The brackets at the end may close on a later line. */
function withSignsAsWords(text: string, signs: RegExp): string {
  return text
    .replace(/(?<![\s,;)}])[\s,;)}]+$|[,;](?=\s*[)\]}])/g, '')
    .replace(signs, (sign) => ` sign${sign.charCodeAt(0)} `);
}

/** A formatter may put one word in quotes, so only longer texts count. */
function quotedIn(text: string): string[] {
  return (text.match(/"[^"\n]*"|(?<!\w)'[^'\n]*'/g) ?? [])
    .map((one) => one.slice(1, -1))
    .filter((one) => /\s/.test(one));
}

/** The words of a script, with a semicolon where only the end of a command parts two of them. */
function commandsIn(script: string): string {
  const lines = script.replace(/\\\r?\n/g, ' ').replace(/(?<=[\w"'])[ \t\r]*[;\n]\s*(?=[\w"'./])/g, ' \0 ');
  const words = lines.match(/[^\s;|&<>(){}`$]+/g) ?? [];
  return words.join(' ').replaceAll('\0', ';').replace(SHELL_KEYWORD, ' $1');
}

/** Formatters change the case of numbers, and put a space between Latin letters and those of other scripts. */
function wordsOf(text: string): string {
  const words =
    text
      .normalize('NFC')
      .replaceAll('\\', '')
      .match(/[\p{LC}\d]+/gu) ?? [];
  return words.map((word) => (/^\d/.test(word) ? squeezed(word) : word)).join(' ');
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
