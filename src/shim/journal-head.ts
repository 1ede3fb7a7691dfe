import { ownIdentity } from '../os/process-identity.js';
import type { Protocol } from '../protocol/frame.js';
import { JOURNAL_FORMAT, type JournalHead } from '../store/journal-format.js';
import type { Destination } from './lineage.js';
import { newRunName } from './names.js';
import type { RecordingOptions } from './options.js';

/** The part of a journal's head that follows from a tap's options. */
export function headFromOptions(
  protocol: Protocol,
  { name: givenName, mask }: RecordingOptions,
  { run, parent }: Destination,
  guessName: () => string,
): Omit<JournalHead, 'at' | 'command' | 'cwd'> {
  const name = givenName ?? guessName();
  const naming = { run: run ?? newRunName(name), protocol, name, nameGuessed: givenName === undefined };
  return { format: JOURNAL_FORMAT, ...naming, parent, mask, process: ownIdentity() };
}
