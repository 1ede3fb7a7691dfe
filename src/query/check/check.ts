import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { excerpt, formatAge, plural, printable } from '../../text/text.js';
import { commandToSee } from '../expect/explain.js';
import type { RunView } from '../run-view.js';
import { type CheckOptions, type CheckResult, type Finding, ruleIds } from './findings.js';
import { describeCount, foldRepeats, repeatKey } from './repeats.js';
import { type CheckReport, RunCheck } from './run-check.js';

const MAX_SHOWN_PER_RULE = 10;

/** Checks a run against rules that need no expectations. */
export function checkRun(view: RunView, options: CheckOptions = {}): CheckResult {
  const check = new RunCheck(options).include(view.connections);
  const secrets = view.newSecrets();
  const model = view.model(options.session, secrets, (paired) => check.add(paired));
  const report = check.report(model, view.backlogs, secrets);
  return { ...report, run: view.row.name, message: explainCheck(report, view) };
}

/** What a check looked at, so that "nothing found" is never taken for more than it is. */
export function describeChecked({ checked }: CheckReport): string[] {
  const { rules, frames, agents, servers, calls, joined, edits, undecided } = checked;
  const off = ruleIds().filter((rule) => !rules.includes(rule));
  const parties = `${plural(agents, 'agent')} and ${plural(servers, 'server')}`;
  const unjoined = agents === 0 ? 'No agent was tapped' : 'No server was tapped';
  return [
    `Checked ${plural(frames, 'frame')} of ${parties} against ${plural(rules.length, 'rule')}${off.length > 0 ? ` (off: ${off.join(', ')})` : ''}.`,
    agents > 0 && servers > 0
      ? `Of ${plural(calls, 'call')}, ${joined} had both a report and a request to compare${undecided > 0 ? `, and for ${undecided} the evidence leaves the verdict open` : ''}.`
      : `${unjoined}, so no report was compared with the wire${calls > 0 ? ` (${plural(calls, 'call')})` : ''}.`,
    ...(edits > 0 ? [`The edits of ${plural(edits, 'file')} were held against the disk.`] : []),
  ];
}

/** The findings as a person counts them: the first of each kind, with the count of all. */
export function foldFindings(findings: Finding[], connections: Connection[]): Finding[] {
  return foldRepeats(findings, repeatKey(connections));
}

function explainCheck(report: CheckReport, view: RunView): string {
  const { outcome, findings, reasons } = report;
  const folded = foldFindings(findings, view.connections);
  const [errors = [], warnings = []] = ['error', 'warning'].map((wanted) =>
    folded.filter(({ level }) => level === wanted),
  );
  const counts = [
    errors.length > 0 ? plural(errors.length, 'error') : 'no error',
    warnings.length > 0 && plural(warnings.length, 'warning'),
  ];
  const context = `(run ${excerpt(view.row.name)}, ${formatAge(view.row.startedAt, Date.now())})`;
  const extent =
    outcome === 'pass' && report.checked.joined + report.checked.edits === 0
      ? ' in the protocol; no call was compared'
      : '';
  const headline = `${outcome === 'cannot-tell' ? 'Cannot tell: found' : 'Found'} ${counts.filter(Boolean).join(' and ')}${extent} ${context}`;
  const shown = new Set(findings.map(({ message }) => message));
  const others = reasons.filter((reason) => !shown.has(reason));
  const doubts = others.slice(0, MAX_SHOWN_PER_RULE).map((reason) => `  - ${printable(reason)}`);
  if (others.length > doubts.length) doubts.push(`    and ${others.length - doubts.length} more (--json lists them)`);
  const [first] = [...errors, ...warnings];
  return [
    headline,
    listFindings([...errors, ...warnings]).join('\n'),
    doubts.join('\n'),
    [...describeChecked(report), ...describePart(view)].map((line) => `  ${line}`).join('\n'),
    first ? `  See it: ${commandToSee({ db: view.path, run: view.row.name }, first.frame)}` : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** An export of one session is checked as that session, which says nothing of the others. */
function describePart({ connections }: RunView): string[] {
  const loss = connections.find((connection) => !connection.complete && hasWholeSessions(connection))?.loss;
  return loss ? [`This is a part of a run: ${printable(loss)}.`] : [];
}

function listFindings(findings: Finding[]): string[] {
  return [...new Set(findings.map(({ rule }) => rule))].flatMap((rule) => {
    const own = findings.filter((finding) => finding.rule === rule);
    const lines = own.slice(0, MAX_SHOWN_PER_RULE).map(({ level, frame, call, message, count, spec }, index) => {
      const where = [call !== null && `call ${call}`, frame !== null && `frame ${frame}`].filter(Boolean).join(', ');
      const heading = `  ${level.padEnd(7)}  ${rule}${where && `, ${where}`}${describeCount(count)}`;
      const citation = spec !== null && spec !== own[index - 1]?.spec ? [spec] : [];
      return [heading, printable(message), ...citation].join('\n           ');
    });
    return own.length > lines.length
      ? [...lines, `           and ${own.length - lines.length} more of ${rule} (--json lists them)`]
      : lines;
  });
}
