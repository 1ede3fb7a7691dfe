import type { Entry } from '../hosts/entries.js';
import { type Config, chooseEntries, findConfigs, mayHoldTap } from '../hosts/find-configs.js';
import { reloadAdvice } from '../hosts/host-table.js';
import { labelOf, recordOf } from '../hosts/listing.js';
import type { Outcome, Plan } from '../hosts/plan.js';
import { replaceFile, requireUnchanged } from '../hosts/replace-file.js';
import { thisMachine } from '../shim/machine.js';
import { TapsError } from '../text/errors.js';
import { plural, printable } from '../text/text.js';
import { type EditArguments, searchOf } from './config-flags.js';
import { diffOf, listingOf } from './config-printers.js';
import { confirm } from './confirm.js';
import { EXIT } from './exit-status.js';
import { jsonLine, paint, warn, writeLines } from './output.js';
import { usageError } from './usage.js';

/** All in which `wrap` and `unwrap` differ. */
export interface Direction {
  verb: 'wrap' | 'unwrap';
  plan(config: Config, entries: Entry[]): Plan;
  /** Lines to print below an entry that cannot be changed. */
  advice?(entry: Entry, config: Config): string[];
  /** Warns, or throws, before any of these plans is shown. */
  review?(changing: Plan[]): void;
  /** Writes what these plans depend on, before any of them is written. */
  prepare?(changing: Plan[]): void;
}

const changesOf = ({ outcomes }: Plan): Outcome[] => outcomes.filter(({ changes }) => changes);

/** Lists the entries or, for those that are named, shows the diff, asks and writes. */
export async function editConfigs(args: EditArguments, direction: Direction): Promise<void> {
  const { names = [], all, json } = args;
  const { verb } = direction;
  if (all && names.length > 0) throw usageError('Give names or --all, not both.', verb);
  const survey = findConfigs(thisMachine(), searchOf(args));
  for (const { problem } of survey.unreadable) warn(`skipped: ${problem}`);
  for (const { file, entries } of args.config ? survey.configs : [])
    if (entries.length === 0) warn(`${file.path} has no agents or servers under a key that a known host reads`);
  const plans = chooseEntries(survey, names).map(([config, entries]) => direction.plan(config, entries));
  if (!all && names.length === 0) {
    const records = plans.flatMap(({ config, outcomes }) => outcomes.map((outcome) => recordOf(config, outcome)));
    return writeLines(json ? records.map(jsonLine) : listingOf(plans, direction));
  }

  // With --json, what is meant for people goes to standard error, and only if someone is to be asked.
  const asks = !args.yes && !args['dry-run'];
  const say = async (lines: string[]): Promise<void> => {
    if (!json) await writeLines(lines);
    else if (asks) process.stderr.write(lines.map((line) => `${line}\n`).join(''));
  };
  await say(plans.length === 0 ? listingOf(plans, direction) : plans.flatMap((plan) => notesOn(plan, direction)));
  requireEachName(names, plans, verb);
  const changing = plans.filter((plan) => changesOf(plan).length > 0);
  direction.review?.(changing);
  await say(changing.flatMap(diffOf));

  const count = changing.flatMap(changesOf).length;
  const amount = `${count} ${count === 1 ? 'entry' : 'entries'} in ${plural(changing.length, 'file')}`;
  const writes = count > 0 && !args['dry-run'] && (args.yes || (await confirm(`Change ${amount}?`)));
  if (writes) {
    for (const { config } of changing) requireUnchanged(config.file);
    direction.prepare?.(changing);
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

function notesOn({ config, outcomes }: Plan, { verb, advice }: Direction): string[] {
  return outcomes.flatMap(({ entry, changes, reason }) => {
    const subject = `${labelOf(entry)} in ${config.file.path}`;
    if (reason)
      return [paint('yellow', printable(`Skipped ${subject}: ${reason}`)), ...(advice?.(entry, config) ?? [])];
    return changes || verb === 'unwrap' ? [] : [printable(`Already wrapped: ${subject}`)];
  });
}

function doneLine(plan: Plan, verb: Direction['verb']): string {
  const names = changesOf(plan).map(({ entry }) => labelOf(entry));
  const { file, host } = plan.config;
  return printable(
    `${verb === 'wrap' ? 'Wrapped' : 'Unwrapped'} ${names.join(', ')} in ${file.path}. ${reloadAdvice(host)}.`,
  );
}

function resultsOf({ config, outcomes }: Plan, verb: Direction['verb'], writes: boolean): string[] {
  return outcomes.map((outcome) => {
    const written = writes && outcome.changes;
    const wrapped = written ? verb === 'wrap' : outcome.wrapped;
    return jsonLine({ ...recordOf(config, { ...outcome, wrapped }), changes: outcome.changes, written });
  });
}
