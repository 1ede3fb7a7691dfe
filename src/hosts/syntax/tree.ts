export interface Range {
  start: number;
  end: number;
}

export interface Scalar extends Range {
  kind: 'scalar';
  value: unknown;
}

export interface List extends Range {
  kind: 'list';
  items: Node[];
  /** Where each item's dash is, in a YAML list that has no brackets. */
  dashes?: number[];
}

export interface Table extends Range {
  kind: 'table';
  members: Member[];
}

export interface Member {
  key: string;
  /** Where the key starts. A dotted TOML key starts before its `name`. */
  start: number;
  name: Range;
  value: Node;
  /** Commas part it from its neighbours, and not line breaks. */
  inBraces: boolean;
}

/** Where the values of a config stand in its text, whatever its format. */
export type Node = Scalar | List | Table;

export interface Parsed {
  /** The file's value as the library reads it. It is made apart from `tree`, so that each can check the other. */
  value: unknown;
  tree: Node | undefined;
}

export interface Syntax {
  name: 'JSON' | 'TOML' | 'YAML';
  /** Throws a `SyntaxProblem`. */
  parse(text: string): Parsed;
  /** Whether a word means itself without quotes. */
  mayBeBare?(word: string): boolean;
}

export class SyntaxProblem extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

/** With duplicate keys the last one stands, as it does for the host. */
export function memberOf(node: Node | undefined, key: string): Member | undefined {
  return node?.kind === 'table' ? node.members.findLast((member) => member.key === key) : undefined;
}

export function nodeAt(tree: Node | undefined, path: string[]): Node | undefined {
  return path.reduce((node, key) => memberOf(node, key)?.value, tree);
}
