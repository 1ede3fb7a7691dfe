import { excerpt } from '../text/text.js';
import { type ValueFlag, valueFlag } from './command.js';

const PREFIXES = ['', 'k', 'M', 'G', 'T'];

/** Its value is in bytes. The unit is required: a bare 500 that was meant as megabytes would cost every run. */
export function sizeFlag(name: string, describe: string): ValueFlag<number> {
  return valueFlag(name, describe, (text) => {
    const [, amount, prefix = '', binary] = /^(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i)?b?|b)$/i.exec(text) ?? [];
    if (amount === undefined) throw new Error(`takes a size such as 800kB, 500MB or 2GiB, not "${excerpt(text)}"`);
    const power = PREFIXES.findIndex((known) => known.toLowerCase() === prefix.toLowerCase());
    return Number(amount) * (binary ? 1024 : 1000) ** power;
  });
}

export function formatSize(bytes: number): string {
  let power = 0;
  while (bytes >= 999.5 * 1000 ** power && power < PREFIXES.length - 1) power++;
  const amount = bytes / 1000 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${PREFIXES[power]}B`;
}
