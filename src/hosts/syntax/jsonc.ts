import jsonc, { type Node as JsonNode, type ParseError } from 'jsonc-parser';
import { type Member, type Node, type Range, type Syntax, SyntaxProblem } from './tree.js';

/** Comments and trailing commas are read in every host's file. An edit adds neither, so strict JSON stays strict. */
export const JSONC: Syntax = {
  name: 'JSON',
  parse(text) {
    const errors: ParseError[] = [];
    const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first) {
      const problem = jsonc.printParseErrorCode(first.error).replace(/(?<=.)(?=[A-Z])/g, ' ');
      throw new SyntaxProblem(problem.toLowerCase(), first.offset);
    }
    return { value: root && jsonc.getNodeValue(root), tree: root && convert(root) };
  },
};

function convert(node: JsonNode): Node {
  const { type, children = [] } = node;
  if (type === 'array') return { kind: 'list', items: children.map(convert), ...rangeOf(node) };
  if (type === 'object') return { kind: 'table', members: children.flatMap(convertMember), ...rangeOf(node) };
  return { kind: 'scalar', value: node.value, ...rangeOf(node) };
}

function convertMember({ children: [key, value] = [] }: JsonNode): Member[] {
  if (!key || !value) return [];
  return [{ key: String(key.value), start: key.offset, name: rangeOf(key), value: convert(value), inBraces: true }];
}

function rangeOf({ offset, length }: JsonNode): Range {
  return { start: offset, end: offset + length };
}
