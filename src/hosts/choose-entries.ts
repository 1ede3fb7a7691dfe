import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import type { Entry } from './entries.js';
import type { Config, Survey } from './find-configs.js';

/** Each config with its entries of these names, or with all of them if no name is given. */
export function chooseEntries({ configs }: Survey, names: string[]): [Config, Entry[]][] {
  const known = [...new Set(configs.flatMap(({ entries }) => entries.map(({ name }) => name)))];
  const missing = names.find((name) => !known.includes(name));
  if (missing !== undefined) {
    const found = known.length > 0 ? `Found: ${excerpt(known.join(', '), 400)}` : 'No entry was found at all.';
    throw new TapsError('USAGE', `There is no entry named "${excerpt(missing)}". ${found}`);
  }
  return configs
    .map((config): [Config, Entry[]] => [
      config,
      config.entries.filter(({ name }) => names.length === 0 || names.includes(name)),
    ])
    .filter(([, entries]) => entries.length > 0);
}
