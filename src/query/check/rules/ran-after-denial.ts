import type { Breach } from '../../../model/join/denials.js';
import type { RunModel } from '../../../model/run.js';
import { excerpt } from '../../../text/text.js';
import { editFaults } from '../edit-faults.js';
import { atReport, atRequest, type Fault, type Rule } from '../rule.js';

const SIGNS: Record<Breach['sign'], string> = {
  sent: 'was sent',
  asked: 'was asked of the client',
  exited: 'has an exit code',
  printed: 'has output',
  delegated: 'was followed by the work of a subagent',
  completed: 'was reported as a success',
};

export const ranAfterDenial = {
  id: 'ran-after-denial',
  level: 'error',
  explanation: 'A call [went ahead](#denials) though the user denied it, or a denied edit reached the disk.',
  test: (run) => [...breachesIn(run, ({ doubt }) => !doubt), ...editFaults(run, 'ran-after-denial')],
} as const satisfies Rule;

/** The calls and commands that may have gone ahead after a denial, of those whose breach is wanted. */
export function* breachesIn({ calls, loneCommands }: RunModel, isWanted: (breach: Breach) => boolean): Iterable<Fault> {
  for (const evidence of calls) {
    const { denial } = evidence;
    if (!denial?.breach || !isWanted(denial.breach)) continue;
    const problem = describe(denial.breach, denial.frame);
    yield denial.breach.sign === 'sent'
      ? atRequest(evidence, problem)
      : atReport(evidence, problem, denial.breach.frame);
  }
  for (const { session, entry, denial } of loneCommands) {
    if (!denial?.breach || !isWanted(denial.breach)) continue;
    const message = `the command ${excerpt(entry.command ?? '', 80)} ${describe(denial.breach, denial.frame)}`;
    yield { message, frame: denial.breach.frame, connection: session.connection, call: null };
  }
}

function describe({ sign, doubt, isAnswerUnclear }: Breach, deniedIn: number): string {
  const message = `${SIGNS[sign]}, though the user ${isAnswerUnclear ? 'may have ' : ''}denied it in frame ${deniedIn}`;
  return doubt ? `${message}; ${doubt}` : message;
}
