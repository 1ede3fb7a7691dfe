// The words of a command, with marks for the parts that only the running shell knows.
import {
  type Assignment,
  forEachChild,
  type HereDoc,
  type SyntaxNode,
  type Word as SyntaxWord,
  type WordPart,
} from 'unbash';

// Unicode keeps both code points free of characters, so real text does not hold them.
export const ANY_TEXT = '\uffff';
/** This mark stands for any text without a space, such as a number or a file's name. */
export const ANY_NAME = '\ufffe';

/** `$(cat <<'EOF' … EOF)`, which is how agents write a commit message. */
const QUOTED_TEXT = /^\$\(cat <<\s?(['"])(\w+)\1\n(.*)\n\2\s*\)$/s;

export interface Word {
  typed: string;
  /** The word without quotes. Computed parts are left as typed. */
  text: string;
  /** The word's `text`, with a mark in place of each computed part. */
  shape: string;
  /** The word may turn into several words, or into none. */
  splits: boolean;
  /** The file that this text comes from, if it is standard input. */
  file?: Word;
}

/** Words that the line does not show, such as those that `xargs` adds. */
export const UNSEEN: Word = { typed: '', text: '', shape: ANY_TEXT, splits: true };

export const literal = (text: string): Word => ({ typed: text, text, shape: text, splits: false });
export const isComputed = ({ shape }: Word): boolean => shape.includes(ANY_TEXT) || shape.includes(ANY_NAME);
export const mayVanish = (word: Word): boolean => word.splits && word.shape.replaceAll(ANY_TEXT, '') === '';

export function edit(word: Word, change: (text: string) => string): Word {
  return { ...word, text: change(word.text), shape: change(word.shape) };
}

/** The words as one, with single spaces between them. */
export function join(words: readonly Word[]): Word {
  const shown = words.filter((word) => word !== UNSEEN);
  return {
    typed: shown.map((word) => word.typed).join(' '),
    text: shown.map((word) => word.text).join(' '),
    shape: words.map((word) => word.shape).join(' '),
    splits: false,
  };
}

/** A program's name without its folder, the ending that Windows adds, or zsh's leading `=`. */
export function baseName(program: Word): Word {
  const base = (path: string): string => path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  const name = /[/\\]/.test(program.shape) ? edit(program, base) : program;
  return edit(name, (text) => text.replace(/^=|\.(exe|cmd|bat)$/gi, ''));
}

export function wordOf(node: SyntaxWord | Assignment): Word {
  if (node.type === 'Assignment') {
    if (node.value.type === 'ArrayValue') return literal(node.text);
    const name = node.text.slice(0, node.text.indexOf('=') + 1);
    return { ...edit(wordOf(node.value), (value) => name + value), typed: node.text, splits: false };
  }
  const { text: typed, value: text, parts } = node;
  const isQuoted = parts?.some(({ type }) => type.endsWith('Quoted')) ?? false;
  return { typed, text, shape: parts ? shapeOf(parts) : text, splits: !isQuoted || /\$\{?@|\[@\]/.test(typed) };
}

/** What a here-document gives to its reader. */
export function bodyOf({ body, delimiter, operator }: HereDoc): Word {
  const plain = delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\])/g, '$1');
  const word = body.parts ? { ...literal(plain), shape: shapeOf(body.parts) } : literal(plain);
  return operator === '<<-' ? edit(word, (text) => text.replace(/^\t+/gm, '')) : word;
}

/** The here-documents, and the words with a space in them, as typed. */
export function quotedIn(node: SyntaxNode, found: string[] = []): string[] {
  if (node.type === 'HereDoc') found.push(node.body.text);
  else if (node.type !== 'Word') forEachChild(node, (child) => void quotedIn(child, found));
  else if (/\s/.test(node.text)) found.push(node.text);
  return found;
}

function shapeOf(parts: readonly WordPart[]): string {
  const shapes = parts.map((part) => {
    if (part.type === 'Glob' || part.type === 'ExtendedGlob' || part.type === 'ArithmeticExpansion') return ANY_NAME;
    if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return shapeOf(part.parts);
    if (part.type === 'ProcessSubstitution') return `/dev/fd/${ANY_NAME}`;
    if ('value' in part) return part.value;
    const [, , end, message] = QUOTED_TEXT.exec(part.text) ?? [];
    if (message !== undefined && !message.split('\n').includes(end ?? '')) return message;
    return /^\$[?$#!]$/.test(part.text) ? ANY_NAME : ANY_TEXT;
  });
  return shapes.join('');
}
