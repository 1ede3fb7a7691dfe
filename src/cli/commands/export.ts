import { createWriteStream, existsSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { parseEnv } from 'node:util';
import type { OtlpOptions } from '../../formats/export/otlp/spans.js';
import { MASK } from '../../model/masks.js';
import { realPath } from '../../os/paths.js';
import { removeIfKilled } from '../../os/watchdog.js';
import { readText } from '../../query/data-file.js';
import type { Run } from '../../query/run.js';
import { refuseToOverwriteDatabase } from '../../store/database-files.js';
import { isShortButDistinct, isStandIn, isTellingName, MIN_REPEATED_LENGTH } from '../../store/masking/names.js';
import { TapsError } from '../../text/errors.js';
import { getOrAdd } from '../../text/lists.js';
import { excerpt, formatAge, plural } from '../../text/text.js';
import { chosenRun } from '../chosen-run.js';
import { choiceFlag, defineCommand, nameFlag, repeatable, usageError, valueFlag } from '../command.js';
import { RUN_FLAGS, runNameOf } from '../flags.js';
import { outputStream, warn } from '../output.js';

const FORMATS = ['interchange', 'html', 'otlp'] as const;

type Writer = (run: Run, output: Writable, options: OtlpOptions) => Promise<void>;

// Each format loads only its own libraries.
const loadOtlp = () => import('../../formats/export/otlp/deliver.js');
const spansOf = async (run: Run, options: OtlpOptions) =>
  (await import('../../formats/export/otlp/spans.js')).spansOfRun(run, options);

const WRITERS: Record<(typeof FORMATS)[number], Writer> = {
  interchange: async (...args) => (await import('../../formats/export/write-interchange.js')).exportRun(...args),
  html: async (...args) => (await import('../../viewer/offline.js')).exportHtml(...args),
  otlp: async (run, output, options) => (await loadOtlp()).writeSpans(await spansOf(run, options), output),
};

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    format: choiceFlag('What to write (default: html for a file named so, else interchange)', FORMATS),
    mask: { type: 'boolean', default: true, describe: 'Mask secrets; --no-mask exports the frames as they are stored' },
    redact: repeatable(nameFlag('Also mask this text, wherever it occurs')),
    'redact-from': repeatable(nameFlag('Also mask the values of this dotenv file')),
    endpoint: valueFlag('With otlp: send the spans to this collector, over HTTP', parseEndpoint),
    payloads: { type: 'boolean', describe: 'With otlp: add prompts, answers, arguments and results' },
  },
  positionals: { output: 'Where to write it (default: standard output)' },
  examples: [
    'taps export --run checkout checkout.ndjson',
    'taps export --format html report.html',
    'taps export --format otlp --endpoint http://localhost:4318',
  ],
  async run(args) {
    const { output: file = '-', session, mask, endpoint, payloads } = args;
    const format = args.format ?? (/\.html?$/i.test(file) ? 'html' : 'interchange');
    if (format !== 'otlp' && (endpoint || payloads))
      throw usageError(`--${endpoint ? 'endpoint' : 'payloads'} needs --format otlp.`, 'export');
    if (endpoint && args.output !== undefined) throw usageError('Give a file or --endpoint, not both.', 'export');

    const run = chosenRun(args);
    const kindOfSecret = new Map<string, string>();
    let places = 0;
    const onMask: OtlpOptions['onMask'] = ({ kind, mask: text }) => {
      places++;
      getOrAdd(kindOfSecret, text === MASK ? kind : text, () => (kind === 'repeated value' ? 'named value' : kind));
    };
    const redact = [...(args.redact ?? []), ...(args['redact-from'] ?? []).flatMap(valuesOfDotenv)];
    const options = { session, mask, redact, onMask, ...(format === 'otlp' && { payloads }) };
    const write = (output: Writable): Promise<void> => WRITERS[format](run, output, options);
    if (endpoint) await send(run, endpoint, options);
    else if (file === '-') await write(outputStream());
    else await writeFile(realPath(resolve(file)), run.db, write);
    if (mask) warn(describeMasked(kindOfSecret, places));
    if (process.stderr.isTTY && runNameOf(args) === undefined)
      warn(`exported run ${run.name}, started ${formatAge(run.summary().startedAt, Date.now())}`);
  },
});

function parseEndpoint(text: string): URL {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error('takes an http or https URL, such as http://localhost:4318');
  return new URL(text);
}

async function send(run: Run, endpoint: URL, options: OtlpOptions): Promise<void> {
  const spans = await spansOf(run, options);
  await (await loadOtlp()).sendSpans(spans, endpoint);
  if (spans.length === 0) warn('nothing was sent: there is no turn and no call');
  else outputStream().write(`Sent ${plural(spans.length, 'span')} to ${endpoint.origin}.\n`);
}

/** A file is replaced only by a whole export. */
async function writeFile(path: string, db: string, write: (output: Writable) => Promise<void>): Promise<void> {
  refuseToOverwriteDatabase(path, db);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) return write(createWriteStream(path));
  if (!existsSync(dirname(path))) throw new TapsError('USAGE', `There is no folder ${dirname(path)}.`);
  const partial = `${path}.${process.pid}.partial`;
  const callOff = removeIfKilled(partial);
  try {
    const fd = openSync(partial, 'wx', 0o600);
    await write(createWriteStream(partial, { fd }));
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
    callOff();
  }
}

/** The values of a dotenv file. Those such as `true` or `3000` are everywhere, and are no secret unless named as one. */
function valuesOfDotenv(path: string): string[] {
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
    .filter(
      ([key, value]) =>
        !isStandIn(value) && (value.length >= MIN_REPEATED_LENGTH || isShortButDistinct(value) || isTellingName(key)),
    )
    .map(([, value]) => value);
}

/** Counts the different secrets that an export has masked, by their kind. */
function describeMasked(kindOfSecret: Map<string, string>, places: number): string {
  const counts = new Map<string, number>();
  for (const kind of kindOfSecret.values()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const kinds = [...counts].map(([kind, count]) => plural(count, kind));
  const masked =
    kinds.length > 0 ? `masked ${kinds.join(', ')} in ${plural(places, 'place')}` : 'found nothing to mask';
  return `${masked}, beyond what the recording had masked. It cannot know a secret in free prose: remove those with --redact TEXT or --redact-from FILE.`;
}
