import { readFileSync } from 'node:fs';
import jsonc from 'jsonc-parser';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { ZodMiniType } from 'zod/mini';
import { decodeText } from '../text/decode.js';
import { messageOf, TapsError, whyUnreadable } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { firstProblem, type KeyPath } from './options.js';
import { explainFault, findSlip, type Slip } from './yaml-slips.js';

/** A YAML or JSON file that a user wrote. */
export interface DataFile {
  value: unknown;
  /** An error that names the file and the line of a key. */
  problemAt(keyPath: KeyPath, problem: string): TapsError;
}

/** JSON is read as the YAML that it also is, which gives both their line numbers. `-` is standard input. */
export function readDataFile(path: string): DataFile {
  const name = path === '-' ? 'standard input' : excerpt(path, 300);
  const lines = new LineCounter();
  const problemAtOffset = (offset: number, problem: string): TapsError => {
    const { line, col } = lines.linePos(offset);
    return new TapsError('USAGE', `${name}, line ${Math.max(line, 1)}, column ${Math.max(col, 1)}: ${problem}`);
  };
  const { text, jsonFault } = withoutJsonComments(readText(path, name));
  const document = parseDocument(text, {
    lineCounter: lines,
    prettyErrors: false,
    intAsBigInt: true,
    merge: true,
  });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === 'MULTIPLE_DOCS')
    throw problemAtOffset(fault.pos[0], 'a second document starts here, and only one is read');
  const slip = fault ? explainFault(fault, text) : findSlip(document, text);
  if (slip) {
    const { offset, problem } = jsonFault ?? slip;
    throw problemAtOffset(offset, problem);
  }
  try {
    // Only an integer that a number would round stays a bigint.
    const reviver = (_key: unknown, value: unknown): unknown =>
      typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
    return {
      value: document.toJS({ reviver }),
      problemAt: (keyPath, problem) => problemAtOffset(offsetOf(document, keyPath), problem),
    };
  } catch (error) {
    throw new TapsError('USAGE', `${name}: ${excerpt(messageOf(error), 300)}`);
  }
}

/**
 * Makes spaces of the comments in JSON, so that all else keeps its place. Other text stays as it is. If it was JSON up
 * to a comment, `jsonFault` is where that ended: YAML would blame the comment.
 */
function withoutJsonComments(text: string): { text: string; jsonFault?: Slip } {
  const pieces: string[] = [];
  let end = 0;
  let fault: Slip | undefined;
  jsonc.visit(
    text,
    {
      onComment(offset, length) {
        if (fault) return;
        pieces.push(text.slice(end, offset), text.slice(offset, offset + length).replace(/[^\n]/g, ' '));
        end = offset + length;
      },
      onError(code, offset) {
        const words = jsonc.printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        fault ??= { offset, problem: `it is no valid JSON: ${words.toLowerCase()}` };
      },
    },
    { allowTrailingComma: true },
  );
  if (!fault) return { text: pieces.join('') + text.slice(end) };
  return { text, jsonFault: end > 0 && /^\s*[[{]/.test(pieces.join('') + text.slice(end)) ? fault : undefined };
}

export function readText(path: string, name: string): string {
  try {
    return decodeText(readFileSync(path === '-' ? 0 : path)).text.replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new TapsError('UNREADABLE', `Cannot read ${name}: ${whyUnreadable(error)}`, { cause: error });
  }
}

/** Where the key is, or else the nearest thing around it. */
function offsetOf(document: Document, keyPath: KeyPath): number {
  if (keyPath.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(keyPath.slice(0, -1), true);
  const pair = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === keyPath.at(-1))
    : undefined;
  const node = pair?.key ?? document.getIn(keyPath, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, keyPath.slice(0, -1));
}

/** The file's value as the schema reads it. Throws the first problem, with its line. */
export function parseFile<Value>(file: DataFile, schema: ZodMiniType<Value>): Value {
  const { data, error } = schema.safeParse(file.value, { reportInput: true });
  if (!error) return data;
  const { problem, keyPath } = firstProblem(error, 'key');
  throw file.problemAt(keyPath, problem);
}
