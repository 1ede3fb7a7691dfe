// Gives one spelling to what a language's formatters respell with other signs or digits.

import { languageOf } from './code-tokens.js';
import { type FileType, typeOf } from './file-types.js';
import { type Read, verbatim, withoutIdleZeros } from './readings.js';

/** A union that is broken into lines gets a bar before its first member. */
const withoutFirstBar: Read = (text) => text.replace(/([=:(<[,]\s+)\| /g, '$1');

const RESPELLINGS: Partial<Record<FileType, Read>> = {
  script: withoutFirstBar,
  css: (text) => text.replace(/[\w.]+/g, (word) => word.replace(/^[\d.]+/, withoutIdleZeros)),
  html: (text) => withoutFirstBar(text).replace(/(<(?:br|hr|img|input|link|meta|source)\b[^<>]*)\/>/gi, '$1>'),
  c: withUnwrappedComments,
  shell: withPlainSubstitutions,
  markdown: withPlainMarkup,
};

export function oneSpellingOf(path: string): Read {
  const [respellNumbers, respell = verbatim] = [numbersOf(path), RESPELLINGS[typeOf(path)]];
  return (text) => respell(respellNumbers(text));
}

/** The zeros in a string or a comment are not idle. Nor is that of `1.0` in a language where that is no integer. */
function numbersOf(path: string): Read {
  const language = languageOf(path);
  if (!language || !['script', 'json', 'python'].includes(language.name)) return verbatim;
  const pattern = new RegExp(`${language.comment}|${language.string}|([\\w.]+)`, 'g');
  const respell: Read =
    language.name === 'python' ? (word) => word.replace(/^(?=\.\d)|(?<=^\d+\.)$/, '0') : withoutIdleZeros;
  return (text) => text.replace(pattern, (token, word) => (word ? respell(word) : token));
}

/** A formatter wraps a long comment, and names a namespace at its end. */
function withUnwrappedComments(text: string): string {
  return text
    .replace(/\} *\/\/ namespace\b.*/g, '}')
    .replace(/\/\/.*(?:\r?\n[ \t]*\/\/.*)*|\/\*[\s\S]*?(?:\*\/|$)/g, (comment) =>
      comment.replace(/\r?\n[ \t]*(?:\/\/|\*(?!\/))/g, ' '),
    );
}

function withPlainSubstitutions(text: string): string {
  return text.replace(/`([^`\n]*)`/g, '$($1)').replace(/\(\([^()]*\)\)/g, (sum) => sum.replaceAll(' ', ''));
}

/** A formatter has its own signs for a bullet and for emphasis, and fits a table's rule to its column. */
function withPlainMarkup(text: string): string {
  return text
    .replace(/^([ \t>]*)\* /gm, '$1- ')
    .replace(/(?<![\w*])(\*\*?)(?![\s*])([^*\n]{1,500})\1(?![\w*])/g, (_, stars: string, words: string) => {
      const marks = '_'.repeat(stars.length);
      return marks + words + marks;
    })
    .replace(/^[ \t]*\|[-|: \t]+$/gm, (rule) => rule.replace(/-+/g, '---'));
}
