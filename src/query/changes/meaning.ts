// Chooses a reading that keeps all of a file that its formatters never change.

import { readCode } from './code-reading.js';
import { tokenizerOf } from './code-tokens.js';
import { type Read, squeezed } from './readings.js';

/** Formatters of these files change the case of keywords, tags or colours. */
const IGNORES_CASE =
  /(\.(s?css|less|sql|html?|vue|svelte|astro|php|ps1|bat|cmd|cmake|f\d*)|Dockerfile|CMakeLists\.txt)$/i;
const SHELL = /\.(ba|z)?sh$/;
const YAML = /\.ya?ml$/;

export function readingOfMeaning(path: string): Read {
  const tokenize = tokenizerOf(path);
  if (tokenize) return (text) => readCode(tokenize(text));
  if (SHELL.test(path)) return (text) => (text.replace(/\\\r?\n/g, ' ').match(/[^\s;|&<>(){}`$]+/g) ?? []).join(' ');
  if (YAML.test(path)) return (text) => `${wordsOf(text)} ${nestingOf(text)}`;
  return IGNORES_CASE.test(path) ? (text) => wordsOf(text).toLowerCase() : wordsOf;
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
  const starts = yaml.match(/^ *(- +)+|^ *(?=[\w"'][^\n:]*:(\s|$))/gm) ?? [];
  return starts
    .map(({ length: indent }, line) => {
      parents.splice(parents.findLastIndex((parent) => parent.indent < indent) + 1);
      const distance = line - (parents.at(-1)?.line ?? line);
      parents.push({ indent, line });
      return distance;
    })
    .join();
}
