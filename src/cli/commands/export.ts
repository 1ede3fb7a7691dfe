import { createWriteStream, existsSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type ExportOptions, exportRun } from '../../formats/export.js';
import { TapsError } from '../../model/errors.js';
import { formatAge } from '../../model/text.js';
import type { Run } from '../../query/run.js';
import { realPath } from '../../store/location.js';
import { chosenRun } from '../chosen-run.js';
import { defineCommand } from '../command.js';
import { RUN_FLAGS, runNameOf } from '../flags.js';
import { warn } from '../output.js';

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    mask: { type: 'boolean', default: true, describe: 'Mask well-known token shapes; --no-mask keeps them' },
  },
  positionals: { file: 'Where to write it (default: standard output)' },
  examples: ['taps export > run.ndjson', 'taps export --run checkout checkout.ndjson'],
  async run(args) {
    const run = chosenRun(args);
    const { file = '-', session, mask } = args;
    if (file === '-') await exportRun(run, process.stdout, { session, mask });
    else await exportToFile(run, realPath(resolve(file)), { session, mask });
    if (process.stderr.isTTY && runNameOf(args) === undefined)
      warn(`exported run ${run.name}, started ${formatAge(run.summary().startedAt, Date.now())}`);
  },
});

/** A file is replaced only by a whole export. */
async function exportToFile(run: Run, path: string, options: ExportOptions): Promise<void> {
  if (path === realPath(run.db)) throw new TapsError('USAGE', `${path} is the database itself.`);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    return exportRun(run, createWriteStream(path), options);
  if (!existsSync(dirname(path))) throw new TapsError('USAGE', `There is no folder ${dirname(path)}.`);
  const partial = `${path}.${process.pid}.partial`;
  const fd = openSync(partial, 'wx', 0o600);
  try {
    await exportRun(run, createWriteStream(partial, { fd }), options);
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}
