import type * as Syntax from 'unbash';
import { forEachChild, parse } from 'unbash';
import { MAX_DEPTH } from './scope.js';

/** Parses a line. Undefined if bash would not read the line, or if another shell would read it differently. */
export function parseScript(source: string): Syntax.ParsedScript | undefined {
  // The parser rereads the text for each substitution that is open, so a rough count spares it the worst lines.
  let open = 0;
  for (const [token] of source.matchAll(/\$\(|\)/g)) {
    open = token === ')' ? Math.max(open - 1, 0) : open + 1;
    if (open > 2 * MAX_DEPTH) return undefined;
  }
  const script = parse(source);
  // The parser drops a last `(` without an error.
  if (/^\s*\(/.test(source.slice(script.commands.at(-1)?.end))) return undefined;
  return isUnderstood(script, 0) ? script : undefined;
}

function isUnderstood(node: Syntax.SyntaxNode, depth: number): boolean {
  if (node.type === 'Script' && (node.errors?.length || depth > MAX_DEPTH)) return false;
  // The parser lets zsh's `${(f)x}` and `*(.)` through without an error, and both forms can run commands.
  if (node.type === 'Unknown') return false;
  if (node.type === 'ExtendedGlob' && node.operator === '*' && !/\||^\[/.test(node.pattern)) return false;
  let understood = true;
  forEachChild(node, (child) => {
    understood &&= isUnderstood(child, node.type === 'Script' ? depth + 1 : depth);
  });
  return understood;
}
