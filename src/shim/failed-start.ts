// How a tap ends if it starts no child. This file is also the entry of the `failed-start` bundle.
import { existsSync, writeSync } from 'node:fs';
import { packageVersion } from '../os/package-files.js';
import { realPath, startOfFile } from '../os/paths.js';
import { parseUrl } from '../os/web/address.js';
import type { Protocol } from '../protocol/frame.js';
import { journalFolder } from '../store/journal-format.js';
import { APPLICATION_ID, locateDatabase } from '../store/location.js';
import { maskCommand, maskUrl } from '../store/masking/command-lines.js';
import { attempt, messageOf } from '../text/errors.js';
import { BackgroundIngest } from './background-ingest.js';
import type { Destination } from './lineage.js';
import { nameFromCommand, nameFromUrl } from './names.js';
import { type RecordingOptions, type ScannedWords, scanWords } from './options.js';
import { ownLine } from './own-lines.js';
import { headFromOptions, Recorder } from './recorder.js';
import { isTerminal } from './streams.js';
import { usage } from './usage.js';

const EXIT_CODE = 2;
const APPLICATION_ID_OFFSET = 68;

type FindDestination = (options: RecordingOptions) => Destination;

export function exitWithAnswer(protocol: Protocol, asked: 'help' | 'version'): never {
  writeSync(1, asked === 'help' ? usage(protocol) : `${packageVersion()}\n`);
  process.exit(0);
}

/** Ends a tap that cannot start. It leaves a failed connection, or else the run before it would be judged in its place. */
export async function exitWithUsage(protocol: Protocol, destination: FindDestination, error: unknown): Promise<never> {
  const message = `${messageOf(error)} (see ${protocol}-tap --help)`;
  // Recording comes first, since a client may kill us as soon as it reads the message.
  const ingest = attempt(() => recordFailure(protocol, destination, message));
  attempt(() => writeSync(2, ownLine(protocol, message)));
  await ingest?.finish();
  process.exit(EXIT_CODE);
}

function recordFailure(protocol: Protocol, locate: FindDestination, message: string): BackgroundIngest | undefined {
  const argv = process.argv.slice(2);
  const { options, command: given, asked } = scanPastMistake(protocol, argv);
  if (asked || (isTerminal(0) && given.length === 0 && options.url === undefined)) return undefined;

  // The word that shows a value to be a secret may be the unknown option before it.
  const masked = maskCommand(argv);
  const command = masked.slice(argv.length - given.length);
  const maskedMessage = argv.reduce((text, word, index) => text.replaceAll(word, () => masked[index] ?? ''), message);
  const url = parseUrl(options.url ?? '');
  const place = locate(options);
  const { mask } = options;
  const head = {
    ...headFromOptions(protocol, options, place, () => (url ? nameFromUrl(url) : nameFromCommand(command))),
    command: given.length === 0 ? null : mask ? command : given,
    cwd: null,
    url: url && (mask ? maskUrl(url.href) : url.href),
  };
  const ingest = new BackgroundIngest(protocol, place.db, head.run);
  const recorder = new Recorder(ingest, head, () => {});
  recorder.chunk(2, Buffer.from(ownLine(protocol, mask ? maskedMessage : message)));
  recorder.end(EXIT_CODE);
  return ingest;
}

/**
 * The word after an unknown option is its value, or the program. With no `--` to settle that, a later `--db` may be the
 * program's own, and is taken only if it names a recording.
 */
function scanPastMistake(protocol: Protocol, argv: string[]): ScannedWords {
  const [near, far] = [scanWords(protocol, argv), scanWords(protocol, argv, true)];
  const { db, url } = far.options;
  if (far.hasSeparator || (url !== undefined && far.command.length === 0)) return far;
  return far.command.length > 0 && (db === undefined || db === near.options.db || isRecording(db)) ? far : near;
}

function isRecording(db: string): boolean {
  const path = realPath(locateDatabase(db));
  const id = startOfFile(path, APPLICATION_ID_OFFSET + 4).readUInt32BE(APPLICATION_ID_OFFSET);
  return id === APPLICATION_ID || existsSync(journalFolder(path));
}
