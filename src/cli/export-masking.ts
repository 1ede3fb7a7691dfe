// What the user wants removed from an export, and what the export says that it has masked.
import { parseEnv } from 'node:util';
import type { ExportOptions } from '../formats/export/options.js';
import { MASK } from '../model/masks.js';
import { readText } from '../query/data-file.js';
import { isStandIn, isTellingName, MIN_REPEATED_LENGTH } from '../store/masking/names.js';
import { TapsError } from '../text/errors.js';
import { excerpt, plural } from '../text/text.js';

/** The values of a dotenv file. Those such as `true` or `3000` are everywhere, and are no secret unless named as one. */
export function valuesOfDotenv(path: string): string[] {
  const name = excerpt(path, 300);
  const lines = readText(path, name).split(/\r\n?|\n/);
  // The parser would join a line with no `=` to the next name, and keeps spaces that a shell or dotenv drops.
  const tidy = lines.map((line) => line.replace(/^\s*(?:export\s+)?([\w.-]+)\s*=[ \t]*/, '$1=').replace(/^\s*#.*/, ''));
  const variables = Object.entries(parseEnv(`${tidy.join('\n')}\n`) as Record<string, string>);
  if (variables.length === 0) throw new TapsError('USAGE', `${name} is no dotenv file: it has no line NAME=value.`);
  // A shell reads on after a `#` and after an escaped quote.
  for (const [, key = '', bare, quoted] of tidy.map(
    (line) => /^([\w.-]+)=(?:([^\s"']\S*)|"((?:\\.|[^"\\])*)")/.exec(line) ?? [],
  ))
    variables.push([key, bare ?? quoted?.replace(/\\(["\\$`])/g, '$1') ?? '']);
  return variables
    .filter(([key, value]) => !isStandIn(value) && (value.length >= MIN_REPEATED_LENGTH || isTellingName(key)))
    .map(([, value]) => value);
}

/** Counts the different secrets that an export masks, by their kind. */
export class MaskTally {
  readonly #kinds = new Map<string, string>();
  #places = 0;

  readonly add: NonNullable<ExportOptions['onMask']> = ({ kind, mask }) => {
    this.#places++;
    const key = mask === MASK ? kind : mask;
    if (!this.#kinds.has(key)) this.#kinds.set(key, kind === 'repeated value' ? 'named value' : kind);
  };

  describe(): string {
    const counts = new Map<string, number>();
    for (const kind of this.#kinds.values()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const kinds = [...counts].map(([kind, count]) => plural(count, kind));
    const masked =
      kinds.length > 0 ? `masked ${kinds.join(', ')} in ${plural(this.#places, 'place')}` : 'found nothing to mask';
    return `${masked}, beyond what the recording had masked. It cannot know a secret in free prose: remove those with --redact TEXT or --redact-from FILE.`;
  }
}
