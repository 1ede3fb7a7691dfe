import type { InferredOptionTypes } from 'yargs';
import type { Search } from '../hosts/find-configs.js';
import { HOSTS } from '../hosts/host-table.js';
import { choiceFlag, nameFlag, repeatable } from './command.js';
import { JSON_FLAG } from './flags.js';

export const SEARCH_FLAGS = {
  config: repeatable(nameFlag('Read this file, and look for no others; may be repeated')),
  host: choiceFlag(
    "Only this host's configs; with --config, whose file it is",
    HOSTS.map(({ id }) => id),
  ),
};

export const EDIT_FLAGS = {
  all: { type: 'boolean', describe: 'Every entry; those that cannot be changed are skipped' },
  ...SEARCH_FLAGS,
  yes: { type: 'boolean', alias: 'y', describe: 'Write without asking' },
  'dry-run': { type: 'boolean', describe: 'Only show what would change' },
  ...JSON_FLAG,
} as const;

/** What `wrap` passes on to the taps. */
export const TAP_FLAGS = {
  db: nameFlag('The database for the taps (default: TAPS_DB, else ~/.agent-taps/recordings.db)'),
  run: nameFlag('The run for the taps to add to (default: a new run at each start)'),
  mask: { type: 'boolean', describe: 'With --no-mask the taps store credentials as they are' },
  'tap-http': { type: 'boolean', describe: "Also tap the HTTP servers given to an agent; may break a server's OAuth" },
} as const;

export type EditArguments = InferredOptionTypes<typeof EDIT_FLAGS> & { names?: string[] };

export function searchOf({ config, host }: InferredOptionTypes<typeof SEARCH_FLAGS>): Search {
  return { files: config, host };
}
