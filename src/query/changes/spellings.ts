// Gives one spelling to what a language's formatters respell with other signs or digits.

import { languageOf } from './code-tokens.js';
import { type Read, withoutIdleZeros } from './readings.js';

const RESPELLINGS: [files: RegExp, respell: Read][] = [
  // A union that is broken into lines gets a bar before its first member.
  [/\.([cm]?tsx?|vue|svelte)$/, (text) => text.replace(/([=:(<[,]\s+)\| /g, '$1')],
  [/\.(s?css|less)$/, (text) => text.replace(/[\w.]+/g, (word) => word.replace(/^[\d.]+/, withoutIdleZeros))],
  [/\.(html?|vue|svelte)$/, (text) => text.replace(/(<(?:br|hr|img|input|link|meta|source)\b[^<>]*)\/>/gi, '$1>')],
  [/\.([ch](pp)?|cc|cs|java)$/, withUnwrappedComments],
  [/\.(ba|z)?sh$/, withPlainSubstitutions],
  [/\.(mdx?|markdown)$/i, withPlainMarkup],
];

export function oneSpellingOf(path: string): Read {
  const steps = [numbersOf(path), ...RESPELLINGS.flatMap(([files, respell]) => (files.test(path) ? respell : []))];
  return (text) => steps.reduce((spelled, respell) => respell(spelled), text);
}

/** The zeros in a string or a comment are not idle. Nor is that of `1.0` in a language where that is no integer. */
function numbersOf(path: string): Read {
  const language = languageOf(path);
  if (!language || !['script', 'json', 'python'].includes(language.name)) return (text) => text;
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
  return text.replace(/`([^`\n]*)`/g, '$($1)').replace(/\$\(\([^()]*\)\)/g, (sum) => sum.replaceAll(' ', ''));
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
