import { isMap, isScalar, isSeq, type Pair, type ParsedNode, parseDocument, stringify } from 'yaml';
import { messageOf } from '../../text/errors.js';
import { type Member, type Node, type Syntax, SyntaxProblem } from './tree.js';

export const YAML: Syntax = {
  name: 'YAML',
  parse(text) {
    const options = { keepSourceTokens: true, merge: true, prettyErrors: false, logLevel: 'error' } as const;
    // YAML counts a lone CR as a line end, and the library does not.
    const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), options);
    const [first] = document.errors;
    if (first) throw new SyntaxProblem(first.message, first.pos[0]);
    try {
      return { value: document.toJS(), tree: document.contents ? convert(document.contents, text) : undefined };
    } catch (error) {
      // An alias with no anchor is found only now, and the library gives no place for it.
      const alias = /: (\S+)$/.exec(messageOf(error))?.[1];
      throw new SyntaxProblem(messageOf(error), Math.max(0, text.indexOf(`*${alias}`)));
    }
  },
  mayBeBare: (word) => stringify(word, { lineWidth: 0 }) === `${word}\n`,
};

/** An alias becomes a scalar with no value, which no edit will touch. */
function convert(node: ParsedNode, text: string): Node {
  const [start, end] = node.range;
  if (isMap(node)) {
    const members = node.items.flatMap((pair) => convertMember(pair, node.flow === true, text));
    return { kind: 'table', members, start, end };
  }
  if (!isSeq(node)) return { kind: 'scalar', value: isScalar(node) ? node.value : undefined, start, end };
  const dashes =
    node.srcToken?.type === 'block-seq'
      ? node.srcToken.items.flatMap((item) => item.start.find(({ type }) => type === 'seq-item-ind')?.offset ?? [])
      : undefined;
  return { kind: 'list', items: node.items.map((item) => convert(item, text)), dashes, start, end };
}

function convertMember({ key, value }: Pair<ParsedNode, ParsedNode | null>, inBraces: boolean, text: string): Member[] {
  if (!isScalar(key) || !value) return [];
  const [start, end] = key.range;
  const node = convert(value, text);
  if (node.start === node.end) node.start = node.end = text.indexOf(':', end) + 1;
  return [{ key: String(key.value), start, name: { start, end }, value: node, inBraces }];
}
