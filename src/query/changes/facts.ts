import type { CallEvidence } from '../../model/run.js';
import { excerpt, plural } from '../../text/text.js';
import { kindOfRecords, racedPaths } from './changes.js';
import type { TurnChanges } from './judge-turns.js';
import type { Command } from './turn-work.js';

const MAX_FAILED_COMMANDS = 3;

/** What happened in a turn, to set under the agent's answer. It judges no prose. Empty for a turn that only talked. */
export function factsOf(work: TurnChanges): string[] {
  const { disk, files, commands } = work;
  const count = (...verdicts: unknown[]): number =>
    files.filter(({ verdict, seen }) => verdicts.includes(verdict) && (!seen || kindOfRecords(seen.records))).length;
  const [changed, reported] = [count('confirmed', 'contradicted', 'disk-only'), count('reported-only')];
  const [phantoms, contradicted, raced] = [count('phantom'), count('contradicted'), racedPaths(work).length];
  const isWatched = disk !== undefined && disk.gaps.length === 0;
  const last = lastCommandOf(work);
  const latest = new Map(commands.filter(({ status }) => status !== 'denied').map((one) => [one.command, one]));
  const failed = [...latest.values()].filter(({ status }) => status === 'error').slice(-MAX_FAILED_COMMANDS);
  const failedEdits = work.calls.filter(isFailedEdit).length;
  const denied = work.calls.filter(({ call }) => call.status === 'denied').length;
  return [
    changed > 0 && `${plural(changed, 'file')} changed`,
    changed + raced === 0 && isWatched && work.calls.length > 0 && 'no file changed',
    reported > 0 && `${plural(reported, 'file')} reported as changed`,
    raced > 0 && `${plural(raced, 'path')} may have changed`,
    phantoms > 0 && `${plural(phantoms, 'reported edit')} not on the disk`,
    contradicted > 0 && `${plural(contradicted, 'file')} not as reported`,
    ...failed.map(describeCommand),
    last?.status === 'success' && last.exitCode === null && describeCommand(last),
    failedEdits > 0 && `${plural(failedEdits, 'edit')} failed`,
    denied > 0 && `${plural(denied, 'call')} denied`,
  ].filter((fact) => typeof fact === 'string');
}

function describeCommand(command: Command): string {
  return `\`${excerpt(command.command, 60)}\` ${describeOutcome(command)}`;
}

export function describeOutcome({ status, exitCode }: Command): string {
  if (exitCode !== null) return `exited ${exitCode}`;
  const words = {
    success: 'gave no exit code',
    error: 'failed',
    denied: 'was denied',
    cancelled: 'was cancelled',
    pending: 'did not end',
  };
  return words[status];
}

export function lastCommandOf({ commands }: TurnChanges): TurnChanges['commands'][number] | undefined {
  return commands.findLast(({ status }) => status !== 'denied');
}

export function isFailedEdit({ call, unsent }: CallEvidence): boolean {
  return unsent?.claims.role === 'write' && call.status === 'error';
}

/** A call that is already accused needs no warning that it failed. */
export function isAccused({ call, denial }: CallEvidence): boolean {
  return call.verdict === 'contradicted' || denial?.breach !== undefined;
}
