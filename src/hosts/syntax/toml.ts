import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { type Member, memberOf, type Node, type Range, type Syntax, SyntaxProblem, type Table } from './tree.js';

type KeyPart = AST.TOMLBare | AST.TOMLQuoted;

export const TOML: Syntax = {
  name: 'TOML',
  parse(text) {
    const program = parseProgram(text);
    const tree = emptyTable(program);
    for (const item of program.body[0].body) {
      if (item.type === 'TOMLKeyValue') addPairs(tree, [item], false);
      else addPairs(descend(tree, item.key.keys), item.body, false);
    }
    return { value: getStaticTOMLValue(program), tree };
  },
};

function parseProgram(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.1' });
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxProblem(error.message, error.index) : error;
  }
}

function addPairs(table: Table, pairs: AST.TOMLKeyValue[], inBraces: boolean): Table {
  for (const { key, value } of pairs) {
    const last = key.keys.at(-1);
    const { members } = descend(table, key.keys.slice(0, -1));
    if (last) members.push({ ...newMember(last, convert(value)), start: key.range[0], inBraces });
  }
  return table;
}

/** Headers and dotted keys build one table from many places. No host lists its servers as `[[tables]]`, so those merge. */
function descend(from: Table, parts: KeyPart[]): Table {
  return parts.reduce((table, part) => {
    const known = memberOf(table, getStaticTOMLValue(part))?.value;
    if (known?.kind === 'table') return known;
    const added = emptyTable(part);
    table.members.push(newMember(part, added));
    return added;
  }, from);
}

function convert(node: AST.TOMLContentNode): Node {
  if (node.type === 'TOMLArray') return { kind: 'list', items: node.elements.map(convert), ...rangeOf(node) };
  if (node.type === 'TOMLInlineTable') return addPairs(emptyTable(node), node.body, true);
  return { kind: 'scalar', value: node.value, ...rangeOf(node) };
}

function newMember(part: KeyPart, value: Node): Member {
  return { key: getStaticTOMLValue(part), start: part.range[0], name: rangeOf(part), value, inBraces: false };
}

function emptyTable(node: AST.TOMLNode): Table {
  return { kind: 'table', members: [], ...rangeOf(node) };
}

function rangeOf({ range: [start, end] }: AST.TOMLNode): Range {
  return { start, end };
}
