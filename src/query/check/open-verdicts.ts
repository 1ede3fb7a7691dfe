import { frameOf } from '../../model/call.js';
import type { OpenVerdict } from '../../model/join/evidence.js';
import type { RunModel } from '../../model/run.js';
import { excerpt } from '../../text/text.js';
import type { RuleId } from './findings.js';
import { type Fault, nameOf } from './rule.js';

/** A fault of one of these rules, which the evidence neither proves nor rules out. */
export interface Suspicion extends Fault {
  rules: RuleId[];
}

const RULE_OF: Record<OpenVerdict['mayBe'][number], RuleId> = {
  phantom: 'phantom-call',
  contradicted: 'contradicted-call',
  unreported: 'unreported-call',
  'ran-after-denial': 'ran-after-denial',
};

export function* openVerdicts({ calls, loneCommands, unreportedRequests }: RunModel): Generator<Suspicion> {
  for (const evidence of calls) {
    const { call, open, death } = evidence;
    const place = {
      frame: frameOf(call),
      connection: call.wire?.connection ?? evidence.reportedOn ?? null,
      call: call.number,
    };
    const about = (reason: string): string => `call ${call.number}, ${nameOf(evidence)}: ${reason}`;
    if (open)
      yield { rules: open.mayBe.map((one) => RULE_OF[one]), message: about(excerpt(open.reason, 200)), ...place };
    else if (death && !death.isCertain)
      yield { rules: ['crashed-call'], message: about(`${death.message}; it may have been told to stop`), ...place };
  }
  for (const { session, entry, denial } of loneCommands) {
    if (!denial?.breach?.doubt) continue;
    const message = `the command ${excerpt(entry.command ?? '', 80)} may have run, though it was denied`;
    yield { rules: ['ran-after-denial'], message, frame: entry.frame, connection: session.connection, call: null };
  }
  for (const { session, entry } of unreportedRequests) {
    const work = entry.kind === 'file' ? `write ${excerpt(entry.path, 80)}` : `run ${excerpt(entry.command, 80)}`;
    const message = `the editor was asked to ${work} in frame ${entry.frame}, and no report is about that`;
    yield { rules: ['unreported-call'], message, frame: entry.frame, connection: session.connection, call: null };
  }
}
