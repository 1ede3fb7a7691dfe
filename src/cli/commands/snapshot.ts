import { writeFileSync } from 'node:fs';
import { Document, visit } from 'yaml';
import { type Snapshot, snapshotOf } from '../../query/snapshot-run.js';
import { refuseToOverwriteDatabase } from '../../store/database-files.js';
import { locateDatabase } from '../../store/location.js';
import { codeOf, TapsError } from '../../text/errors.js';
import { stringifyJson } from '../../text/json.js';
import { excerpt, plural, printable, printableLines } from '../../text/text.js';
import { chosenRun, fromRun } from '../chosen-run.js';
import { defineCommand } from '../command.js';
import { RUN_FLAGS } from '../flags.js';
import { warn, write } from '../output.js';

const HEADING = [
  '# Check a run against this file with: taps expect FILE',
  '# Delete what does not matter. Loosen a value with { $include: TEXT }, { $pattern: REGEX } or { $any: true }.',
];

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    json: { type: 'boolean', describe: 'Write JSON, as for a file that ends in .json, and not YAML' },
    force: { type: 'boolean', describe: 'Replace the file if it exists' },
  },
  positionals: { output: 'Where to write it (default: standard output)' },
  examples: ['taps snapshot shipping.yaml', 'taps snapshot --run good --json'],
  async run({ output: file = '-', ...args }) {
    if (file !== '-') refuseToOverwriteDatabase(file, locateDatabase(args.db));
    for (const snapshot of fromRun(chosenRun(args), (view) => [snapshotOf(view, args.session)])) {
      const text = args.json || file.endsWith('.json') ? asJson(snapshot) : asYaml(snapshot);
      for (const remark of snapshot.remarks) warn(remark);
      if (file === '-') return write(text);
      try {
        writeFileSync(file, text, { flag: args.force ? 'w' : 'wx' });
      } catch (error) {
        throw codeOf(error) === 'EEXIST'
          ? new TapsError('USAGE', `${excerpt(file, 300)} exists; --force replaces it.`)
          : error;
      }
      await write(`Wrote ${plural(snapshot.expectations.length, 'expectation')} to ${printable(file)}\n`);
    }
  },
});

function asJson({ expectations }: Snapshot): string {
  return `{"expect":[${expectations.map((one) => printable(stringifyJson(one))).join()}]}\n`;
}

/** Within double quotes YAML reads the escapes of JSON, so text that a terminal would act on goes into those. */
function asYaml({ expectations }: Snapshot): string {
  const document = new Document({ expect: expectations }, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // Unquoted, `<<` would be a merge.
      if (typeof node.value === 'string' && (printable(node.value) !== node.value || node.value === '<<'))
        node.type = 'QUOTE_DOUBLE';
    },
  });
  return `${HEADING.join('\n')}\n${printableLines(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }))}`;
}
