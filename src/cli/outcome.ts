import type { AssertionResult } from '../query/assertion.js';
import { paint } from './output.js';

const STYLE = { pass: 'green', fail: 'red', 'cannot-tell': 'yellow' } as const;

export function outcomeLines({ outcome, message }: AssertionResult): string[] {
  return message.split('\n').map((line, index) => (index === 0 ? paint(STYLE[outcome], line) : line));
}
