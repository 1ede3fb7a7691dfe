import type { InferredOptionTypes } from 'yargs';
import { diffLines } from '../hosts/config-diff.js';
import { urlOf } from '../hosts/conversion/url-entry.js';
import { type Entry, labelOf } from '../hosts/entries.js';
import { type Config, chooseEntries, findConfigs, mayHoldTap } from '../hosts/find-configs.js';
import { HOSTS, reloadAdvice } from '../hosts/host-table.js';
import type { Outcome, Plan } from '../hosts/plan.js';
import { replaceFile, requireUnchanged } from '../hosts/replace-file.js';
import { peerOf } from '../protocol/frame.js';
import { thisMachine } from '../shim/machine.js';
import { maskCommand } from '../store/masking/command-lines.js';
import { TapsError } from '../text/errors.js';
import type { JsonObject } from '../text/json.js';
import { plural, printable } from '../text/text.js';
import { choiceFlag, nameFlag, repeatable, usageError } from './command.js';
import { JSON_FLAG } from './flags.js';
import { type Cell, EXIT, jsonLine, paint, row, type Style, warn, widthOf, writeLines } from './output.js';
import { confirm } from './user-input.js';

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
  'tap-http': {
    type: 'boolean',
    describe: 'With --all, also servers with a URL; and those given to an agent, which may break their OAuth',
  },
  'tap-files': { type: 'boolean', describe: "With --no-tap-files, agents' taps do not record changes to files" },
} as const;

type EditArguments = InferredOptionTypes<typeof EDIT_FLAGS> & { names?: string[] };

/** What `wrap` and `unwrap` do differently. */
export interface Edit {
  verb: 'wrap' | 'unwrap';
  plan(config: Config, entries: Entry[]): Plan;
  /** Lines to print below an entry that cannot be changed. */
  advice?(entry: Entry, config: Config): string[];
  /** Warns, or throws, before any of these plans is shown. */
  review?(changing: Plan[]): void;
  /** Writes what these plans depend on, before any of them is written. */
  prepare?(changing: Plan[]): void;
}

const DIFF_STYLES: Record<string, Style> = { '-': 'red', '+': 'green', '@': 'cyan' };
const MAX_NAME_WIDTH = 40;

const changesOf = ({ outcomes }: Plan): Outcome[] => outcomes.filter(({ changes }) => changes);

/** Lists the entries or, for those that are named, shows the diff, asks and writes. */
export async function editConfigs(args: EditArguments, edit: Edit): Promise<void> {
  const { names = [], all, json } = args;
  const { verb } = edit;
  if (all && names.length > 0) throw usageError('Give names or --all, not both.', verb);
  const survey = findConfigs(thisMachine(), { files: args.config, host: args.host });
  for (const { problem } of survey.unreadable) warn(`skipped: ${problem}`);
  for (const { file, entries } of args.config ? survey.configs : [])
    if (entries.length === 0) warn(`${file.path} has no agents or servers under a key that a known host reads`);
  const plans = chooseEntries(survey, names).map(([config, entries]) => edit.plan(config, entries));
  if (!all && names.length === 0) {
    const records = plans.flatMap(({ config, outcomes }) => outcomes.map((outcome) => recordOf(config, outcome)));
    return writeLines(json ? records.map(jsonLine) : listingOf(plans, edit));
  }

  // With --json, what is meant for people goes to standard error, and only if someone is to be asked.
  const asks = !args.yes && !args['dry-run'];
  const say = async (lines: string[]): Promise<void> => {
    if (!json) await writeLines(lines);
    else if (asks) process.stderr.write(lines.map((line) => `${line}\n`).join(''));
  };
  await say(plans.length === 0 ? listingOf(plans, edit) : plans.flatMap((plan) => notesOn(plan, edit)));
  requireEachName(names, plans, verb);
  const changing = plans.filter((plan) => changesOf(plan).length > 0);
  edit.review?.(changing);
  await say(changing.flatMap(diffOf));

  const count = changing.flatMap(changesOf).length;
  const amount = `${count} ${count === 1 ? 'entry' : 'entries'} in ${plural(changing.length, 'file')}`;
  const writes = count > 0 && !args['dry-run'] && (args.yes || (await confirm(`Change ${amount}?`)));
  if (writes) {
    for (const { config } of changing) requireUnchanged(config.file);
    edit.prepare?.(changing);
    for (const plan of changing) {
      replaceFile(plan.config.file, plan.after.text);
      await say([doneLine(plan, verb)]);
    }
  } else {
    await say([count > 0 && !asks ? `Would ${verb} ${amount}. Nothing was written.` : 'Nothing was changed.']);
  }

  if (json) await writeLines(plans.flatMap((plan) => resultsOf(plan, verb, writes)));
  const declined = count > 0 && asks && !writes;
  const outOfReach = verb === 'unwrap' && all ? survey.unreadable.filter(mayHoldTap) : [];
  for (const { path } of outOfReach) warn(`${path} seems to have a tap in it: correct the file, and unwrap again`);
  const refused = verb === 'unwrap' && plans.some(({ outcomes }) => outcomes.some(({ reason }) => reason));
  if (declined || refused || outOfReach.length > 0) process.exitCode = EXIT.fail;
}

/** A name may stand in several configs. It is enough that one of them can be as asked. */
function requireEachName(names: string[], plans: Plan[], verb: string): void {
  const outcomes = plans.flatMap((plan) => plan.outcomes);
  for (const name of names) {
    const reasons = outcomes.filter(({ entry }) => entry.name === name).map(({ reason }) => reason);
    if (reasons.every(Boolean))
      throw new TapsError('USAGE', `Cannot ${verb} ${name}: ${reasons[0]}. Nothing was changed.`);
  }
}

function notesOn({ config, outcomes }: Plan, { verb, advice }: Edit): string[] {
  return outcomes.flatMap(({ entry, changes, reason }) => {
    const subject = `${labelOf(entry)} in ${config.file.path}`;
    if (reason)
      return [paint('yellow', printable(`Skipped ${subject}: ${reason}`)), ...(advice?.(entry, config) ?? [])];
    return changes || verb === 'unwrap' ? [] : [printable(`Already wrapped: ${subject}`)];
  });
}

function doneLine(plan: Plan, verb: Edit['verb']): string {
  const names = changesOf(plan).map(({ entry }) => labelOf(entry));
  const { file, host } = plan.config;
  return printable(
    `${verb === 'wrap' ? 'Wrapped' : 'Unwrapped'} ${names.join(', ')} in ${file.path}. ${reloadAdvice(host)}.`,
  );
}

/** An entry as `--json` gives it. `wrapped` says whether the file, as the command leaves it, has a tap there. */
function recordOf({ file, host }: Config, { entry, wrapped, reason }: Outcome): JsonObject {
  return {
    name: entry.name,
    host: host.id,
    file: file.path,
    project: entry.project ?? null,
    protocol: entry.protocol,
    // The command is given as it was found.
    command: entry.words ? maskCommand(entry.words) : null,
    disabled: entry.disabled,
    wrapped,
    reason: reason ?? null,
  };
}

function resultsOf({ config, outcomes }: Plan, verb: Edit['verb'], writes: boolean): string[] {
  return outcomes.map((outcome) => {
    const written = writes && outcome.changes;
    const wrapped = written ? verb === 'wrap' : outcome.wrapped;
    return jsonLine({ ...recordOf(config, { ...outcome, wrapped }), changes: outcome.changes, written });
  });
}

function listingOf(plans: Plan[], { verb, advice }: Edit): string[] {
  if (plans.length === 0) return ['No agents or servers were found. Name a file with --config.'];
  const outcomes = plans.flatMap((plan) => plan.outcomes);
  const nameWidth = Math.max(...outcomes.map(({ entry }) => widthOf(printable(labelOf(entry)))));
  const lines = plans.flatMap(({ config, outcomes }) => [
    `${paint('bold', config.host.title)}  ${printable(config.file.path)}`,
    ...outcomes.flatMap((outcome) => {
      const { entry } = outcome;
      const cells = ['', labelOf(entry), peerOf(entry.protocol), stateOf(outcome, verb)];
      return [
        row(cells, [0, Math.min(nameWidth, MAX_NAME_WIDTH), 6], true),
        ...((outcome.reason && advice?.(entry, config)) || []),
      ];
    }),
    '',
  ]);
  const next = `Next: taps ${verb} NAME, or taps ${verb} --all`;
  return [...lines, outcomes.some(({ changes }) => changes) ? next : `There is nothing to ${verb}.`];
}

function stateOf({ entry, wrapped, changes, reason }: Outcome, verb: Edit['verb']): Cell {
  if (reason)
    return { text: `${wrapped ? 'wrapped, and cannot be changed' : 'cannot be wrapped'}: ${reason}`, style: 'yellow' };
  if (wrapped && changes && verb === 'wrap') return { text: 'wrapped, but its tap needs renewing', style: 'yellow' };
  const disabled = entry.disabled ? ', disabled' : '';
  const byName = verb === 'wrap' && urlOf(entry) !== undefined ? '; it has a URL, so --all needs --tap-http' : '';
  return wrapped ? { text: `wrapped${disabled}`, style: 'green' } : `not wrapped${disabled}${byName}`;
}

function diffOf({ config: { file }, after }: Plan): string[] {
  // Tabs are indentation here, and do no harm to a terminal.
  const show = (line: string): string => paint(DIFF_STYLES[line.charAt(0)], line.split('\t').map(printable).join('\t'));
  const headings = ['---', '+++'].map((mark) => paint('bold', `${mark} ${printable(file.path)}`));
  return [...headings, ...diffLines(file, after).map(show), ''];
}
