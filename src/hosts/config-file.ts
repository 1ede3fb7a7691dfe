import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { type DecodedText, decodeText } from '../text/decode.js';
import { TapsError, whyUnreadable } from '../text/errors.js';
import { JSONC } from './syntax/jsonc.js';
import { TOML } from './syntax/toml.js';
import { type Parsed, type Syntax, SyntaxProblem } from './syntax/tree.js';
import { YAML } from './syntax/yaml.js';

export interface Source extends Parsed {
  syntax: Syntax;
  text: string;
}

export interface ConfigFile extends Source, DecodedText {
  path: string;
}

const BY_EXTENSION: Record<string, Syntax> = {
  '.json': JSONC,
  '.jsonc': JSONC,
  '.toml': TOML,
  '.yaml': YAML,
  '.yml': YAML,
};

export function parseSource(syntax: Syntax, text: string): Source {
  return { syntax, text, ...syntax.parse(text) };
}

export function readConfigFile(path: string): ConfigFile {
  const { text, bom, encoding } = readText(path);
  const syntax = BY_EXTENSION[extname(path).toLowerCase()] ?? syntaxByContent(text);
  try {
    return { path, bom, encoding, ...parseSource(syntax, text) };
  } catch (error) {
    if (error instanceof RangeError) throw new TapsError('UNREADABLE', `${path} is nested too deeply`);
    if (!(error instanceof SyntaxProblem)) throw error;
    const lines = text.slice(0, error.offset).split(/\r\n?|\n/);
    const place = `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new TapsError('UNREADABLE', `${path} is no valid ${syntax.name}: ${place}: ${error.message}`);
  }
}

function readText(path: string): DecodedText {
  try {
    if (!statSync(path).isFile()) throw new Error('it is not a file');
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new TapsError('UNREADABLE', `${path} cannot be read: ${whyUnreadable(error)}`);
  }
}

/** Judges by the first line that is no `#` comment. */
function syntaxByContent(text: string): Syntax {
  const first = /^[ \t]*([^\s#].*)/m.exec(text)?.[1] ?? '';
  if (/^(?:\{|\/[/*])/.test(first)) return JSONC;
  return /^(?:\[|[^:]*=)/.test(first) ? TOML : YAML;
}
