import { asObject, asString, type JsonObject, spell } from '../../text/json.js';
import { commandInTitle } from '../agents/labels.js';
import { type ReportedCommand, textOfCommand } from '../agents/profile.js';
import { asValues, disagreementsOf, mayBeEqual } from '../arguments/values.js';
import { isBelow, resolvePath } from '../paths.js';
import type { FileEntry, PermissionEntry } from '../session.js';
import { differencesFrom, sharesKeys, titleDiffers } from './arguments.js';
import { commandsWithin, coreOf, folderEnteredBefore, runsOnly, variablesSetBy } from './command-lines.js';
import { isCommandOrWrite } from './editor.js';
import { showsContent } from './other-write.js';
import type { ReportedCall } from './sides.js';

/** An agent reads its clock a little before its report reaches the tap. */
const CLOCK_MARGIN_MS = 1000;

/** How a call differs from the one that the user was asked about. An editor may let the user change it. */
export function changeSinceAsked(reported: ReportedCall): string | undefined {
  const earlier = asAskedBeforeWork(reported);
  return changeSinceLastAsked(reported) ?? (earlier && changeSinceLastAsked(earlier));
}

/** An answer that comes after the work cannot have allowed it. This is the call without such questions, if it has any. */
function asAskedBeforeWork(reported: ReportedCall): ReportedCall | undefined {
  const { report, permissions, wire, requests } = reported;
  const start = wire?.start ?? requests.findLast(isCommandOrWrite)?.frame ?? 0;
  const wasAnswered = ({ endFrame }: PermissionEntry): boolean => endFrame !== null && endFrame < start;
  const asked = report.askedCalls[report.permissions.findLastIndex(wasAnswered)];
  if (!asked || asked === report.askedCalls.at(-1)) return undefined;
  return { ...reported, permissions: permissions.filter(wasAnswered), report: { ...report, ...asked } };
}

function changeSinceLastAsked(reported: ReportedCall): string | undefined {
  const { permissions, report, claims } = reported;
  if (permissions.length === 0) return undefined;
  const isInputOther = report.permissions.length > 0 && (hasOtherInput(reported) || sendsOtherInput(reported));
  if (isInputOther || sendsOtherThanShown(reported) || runsOtherThanShown(reported))
    return 'its arguments are not those that the user was asked about';
  if (report.askedKind === 'read' && claims.role === 'write') return 'it writes, and the user was asked about a read';
  if (writesOtherDiff(reported) || showsOtherDiff(reported))
    return 'it wrote another text than the user was asked about';
  return showsOtherFile(reported) ? 'it shows a file that the user was not asked about' : undefined;
}

function hasOtherInput(reported: ReportedCall): boolean {
  const { report, claims, agent } = reported;
  const { askedInput, askedTitle, entry } = report;
  const typed = agent.profile.commandOf({ ...report, entry: { ...entry, rawInput: askedInput } });
  const asked = typed?.source === 'typed' ? typed : commandInTitle(askedTitle);
  const last = claims.command?.source === 'typed' ? claims.command : commandInTitle(entry.title);
  if (asked && last && claims.command && isOtherCommand(asked, last, reported)) return true;
  if (askedInput === entry.rawInput) return false;
  const [before, after] = [asValues(askedInput), asValues(entry.rawInput)];
  const areTexts = [askedInput, entry.rawInput].every((input) => asString(input));
  if (!before || !after) return areTexts && !mayBeEqual(askedInput, entry.rawInput);
  // A key that comes or goes may be a note, but one that is `true` is a switch.
  const isSwitched = (key: string): boolean => (before[key] === true) !== (after[key] === true);
  if (wasAskedInFull(reported) && Object.keys({ ...before, ...after }).some(isSwitched)) return true;
  const differences = asked && last ? [] : disagreementsOf('', before, after, {});
  const isOwnTime = (value: unknown): boolean =>
    typeof value === 'number' && entry.at - CLOCK_MARGIN_MS < value && value <= (entry.endedAt ?? entry.at);
  // An agent may note in the input when it asked, and then when it began.
  return differences.some(
    ({ reported: one, wire: other }) =>
      [one, other].every((value) => value !== undefined) && ![one, other].every(isOwnTime),
  );
}

/** A shell or a wrapper may be put around a command. Another folder or variable makes it another. */
function isOtherCommand(asked: ReportedCommand, last: ReportedCommand, reported: ReportedCall): boolean {
  const [before, after] = [textOfCommand(asked), textOfCommand(last)];
  if (!runsOnly(before, after) && !runsOnly(after, before)) return true;
  const folderOf = (line: string, start = '.'): string =>
    resolvePath(resolvePath(reported.report.session.cwd, start), folderEnteredBefore(line, coreOf(line)) ?? '.');
  const askedFolder = asked.folder ?? (wasAskedInFull(reported) ? undefined : last.folder);
  return (
    folderOf(before, askedFolder) !== folderOf(after, last.folder) || variablesSetBy(before) !== variablesSetBy(after)
  );
}

/** A question may show only some arguments, but an input that an update had given too is the whole of them. */
function wasAskedInFull({ report: { askedInput, inputs } }: ReportedCall): boolean {
  return Object.keys(asValues(askedInput) ?? {}).length > 0 && inputs.some((one) => spell(one) === spell(askedInput));
}

function sendsOtherInput(reported: ReportedCall): boolean {
  const { report, wire } = reported;
  const asked = asValues(report.askedInput) ?? {};
  const wasReplaced = spell(report.askedInput) !== spell(report.entry.rawInput) && wasAskedInFull(reported);
  if (!wire || !wasReplaced || !sharesKeys(asked, wire)) return false;
  return differencesFrom(wire, asked).length > 0;
}

/** A question may show the arguments in its title or its content, or come under an id of its own. */
function sendsOtherThanShown({ report, question, permissions, wire }: ReportedCall): boolean {
  const asked = permissions.at(-1);
  if (!wire || !asked || wire.sharesOwner || wire.start < asked.frame) return false;
  const { earlyText } = question ?? report;
  const shown = [question?.askedInput, earlyText && earlyText.frame <= asked.frame ? earlyText.text : undefined];
  const hasOtherValue = (values: JsonObject): boolean =>
    Object.keys(values).every((key) => Object.hasOwn(wire.args, key)) &&
    // What a question leaves out need not have its default, so no schema is given.
    disagreementsOf('', values, wire.args, {}).some((one) => one.reported !== undefined && one.wire !== undefined);
  const isRetitled = asked.title !== report.entry.title;
  return (
    shown.some((one) => hasOtherValue(asValues(one) ?? {})) || (isRetitled && titleDiffers(asked.title ?? '', wire))
  );
}

/** In ACP v2 a question has a command of its own, which may be only one of the line's. */
function runsOtherThanShown({ permissions, claims }: ReportedCall): boolean {
  const asked = permissions.at(-1)?.command;
  if (!asked || claims.command?.source !== 'typed') return false;
  const line = textOfCommand(claims.command);
  const isPartOf = (part: string, whole: string): boolean =>
    runsOnly(whole, part) || commandsWithin(whole).includes(coreOf(part));
  return !isPartOf(asked, line) && !isPartOf(line, asked);
}

/** An agent may go on to show more of the file, so only diffs of one old text can be compared. */
function showsOtherDiff({ report: { askedDiffs = [], shownDiffs } }: ReportedCall): boolean {
  return shownDiffs.some(({ path, oldText, newText }) => {
    const asked = askedDiffs.filter((one) => one.path === path && oldText && one.oldText === oldText);
    return asked.length > 0 && !asked.some((one) => one.newText === newText);
  });
}

function writesOtherDiff(reported: ReportedCall): boolean {
  const { report, question = report, requests } = reported;
  const write = requests.findLast((one): one is FileEntry => one.kind === 'file' && one.action === 'write');
  const asAsked = { ...reported, report: { ...report, shownDiffs: question.askedDiffs ?? [] } };
  if (write === undefined || !showsContent(reported, write) || showsContent(asAsked, write)) return false;
  // Somebody may have changed another part of the file since, so the same change may be made of another text.
  return spell(report.shownDiffs.map(changedLinesOf)) !== spell(asAsked.report.shownDiffs.map(changedLinesOf));
}

/** A diff without the lines that both of its texts start or end with. */
function changedLinesOf(diff: JsonObject): unknown {
  if (typeof diff.oldText !== 'string' || typeof diff.newText !== 'string') return diff;
  const [before, after] = [diff.oldText.split('\n'), diff.newText.split('\n')];
  const start = before.findIndex((line, index) => line !== after[index]);
  const end = before.toReversed().findIndex((line, index) => line !== after.at(-1 - index));
  const changed = [before, after].map((lines) => lines.slice(start, lines.length - end));
  return start === -1 || end === -1 || changed.some(({ length }) => length === 0) ? diff : [diff.path, changed];
}

function showsOtherFile({
  report: { shownPaths, askedPathCount = 0, session, askedInput },
  claims,
}: ReportedCall): boolean {
  if ((claims.role !== 'write' && claims.role !== 'read') || askedPathCount === 0) return false;
  const resolve = (path: unknown): string => resolvePath(session.cwd, spell(path));
  const shown = [...shownPaths].map(resolve);
  const inInput = Object.values(asObject(askedInput)).filter((value) => typeof value === 'string');
  const asked = new Set([...shown.slice(0, askedPathCount), ...inInput.map(resolve)]);
  const isInAskedFolder = (path: string): boolean =>
    claims.role === 'read' && [...asked].some((one) => isBelow(path, one));
  return shown.some((path) => !asked.has(path) && !isInAskedFolder(path));
}
