import { writeFileSync } from 'node:fs';
import { Document, visit } from 'yaml';
import type { RunView } from '../../query/run-view.js';
import { snapshotOf } from '../../query/snapshot-run.js';
import { refuseToOverwriteDatabase } from '../../store/database-files.js';
import { locateDatabase } from '../../store/location.js';
import { codeOf, TapsError } from '../../text/errors.js';
import { stringifyJson } from '../../text/json.js';
import { excerpt, plural, printable, printableLines } from '../../text/text.js';
import { chosenRun, fromRun } from '../chosen-run.js';
import { defineCommand, nameFlag, usageError } from '../command.js';
import { RUN_FLAGS } from '../flags.js';
import { warn, write } from '../output.js';

/** A file's content, with the comment that starts its YAML. */
interface Written {
  heading: string[];
  value: object;
  /** The words that complete the message "Wrote …". */
  summary: string;
  remarks: string[];
}

export const command = defineCommand({
  flags: {
    ...RUN_FLAGS,
    scenario: nameFlag('Write a scenario to this file, which repeats the calls with a scripted model'),
    'allow-side-effects': {
      type: 'boolean',
      describe: 'With --scenario, also repeat commands, and calls of tools that are marked as destructive',
    },
    json: { type: 'boolean', describe: 'Write JSON, as for a file that ends in .json, and not YAML' },
    force: { type: 'boolean', describe: 'Replace the file if it exists' },
  },
  positionals: { output: 'Where to write it (default: standard output)' },
  examples: [
    'taps snapshot shipping.yaml',
    'taps snapshot --run good --json',
    'taps snapshot --scenario scenario.yaml',
  ],
  async run({ output: named, scenario, ...args }) {
    if (named !== undefined && scenario !== undefined)
      throw usageError('Give a file or --scenario, not both.', 'snapshot');
    const sideEffects = args['allow-side-effects'] === true;
    if (sideEffects && scenario === undefined) throw usageError('--allow-side-effects needs --scenario.', 'snapshot');
    const file = scenario ?? named ?? '-';
    if (file !== '-') refuseToOverwriteDatabase(file, locateDatabase(args.db));
    const make = scenario === undefined ? expectationFile : await scenarioMaker(sideEffects);
    for (const written of fromRun(chosenRun(args), (view) => [make(view, args.session)])) {
      const text =
        args.json || file.endsWith('.json') ? `${printable(stringifyJson(written.value))}\n` : asYaml(written);
      for (const remark of written.remarks) warn(remark);
      if (file === '-') return write(text);
      try {
        writeFileSync(file, text, { flag: args.force ? 'w' : 'wx' });
      } catch (error) {
        throw codeOf(error) === 'EEXIST'
          ? new TapsError('USAGE', `${excerpt(file, 300)} exists; --force replaces it.`)
          : error;
      }
      await write(`Wrote ${written.summary} to ${printable(file)}\n`);
    }
  },
});

function expectationFile(view: RunView, session: string | undefined): Written {
  const { expectations, remarks } = snapshotOf(view, session);
  const heading = [
    '# Check a run against this file with: taps expect FILE',
    '# Delete what does not matter. Loosen a value with { $include: TEXT }, { $pattern: REGEX } or { $any: true }.',
  ];
  return { heading, value: { expect: expectations }, summary: plural(expectations.length, 'expectation'), remarks };
}

/** The harness is loaded only for a scenario. */
async function scenarioMaker(sideEffects: boolean): Promise<typeof expectationFile> {
  const { scenarioOfRun } = await import('../../harness/scenario/from-run.js');
  const { PRESETS } = await import('../../harness/presets.js');
  const heading = [
    '# Repeat these calls with a real agent and no key: taps run FILE',
    `# The agents can be any of ${PRESETS.map(({ name }) => name).join(', ')}.`,
  ];
  return (view, session) => {
    const { scenario, remarks } = scenarioOfRun(view, { session, sideEffects });
    return { heading, value: scenario, summary: `a scenario of ${plural(scenario.prompts.length, 'turn')}`, remarks };
  };
}

/** Within double quotes YAML reads the escapes of JSON, so text that a terminal would act on goes into those. */
function asYaml({ heading, value }: Written): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // Unquoted, `<<` would be a merge.
      if (typeof node.value === 'string' && (printable(node.value) !== node.value || node.value === '<<'))
        node.type = 'QUOTE_DOUBLE';
    },
  });
  return `${heading.join('\n')}\n${printableLines(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }))}`;
}
