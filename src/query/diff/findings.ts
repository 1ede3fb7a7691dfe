import type { Protocol } from '../../protocol/frame.js';
import type { Finding, RuleId } from '../check/findings.js';
import { foldRepeats } from '../check/repeats.js';
import type { FindingChange, Ignored, PreparedSide } from './changes.js';

/** The comparison of calls has these, as verdicts. */
const VERDICTS: RuleId[] = ['phantom-call', 'contradicted-call', 'unreported-call'];

/** What a finding is known by in another run, and in a snapshot. */
export function labelOf({ rule, topic }: Finding): string {
  return `${rule}: ${topic}`;
}

/** The first of each finding that is not known, by its label or by its rule. A gap in a recording is no change. */
export function newFindings(known: readonly string[], findings: Finding[]): Finding[] {
  const names = new Set(['incomplete-recording', ...known]);
  return foldRepeats(findings.filter((finding) => !names.has(finding.rule) && !names.has(labelOf(finding))));
}

/** A finding that has gone is no difference: nobody wants a gate to fail on a mended fault. */
export function diffFindings(one: PreparedSide, other: PreparedSide, ignored: Ignored): FindingChange[] {
  if (ignored.has('findings')) return [];
  const protocols = new Map(other.model.connections.map(({ id, protocol }) => [id, protocol]));
  const [greeted, greetedLater] = [withHandshake(one), withHandshake(other)];
  return newFindings([...VERDICTS, ...one.findings.map(labelOf)], other.findings).map((finding) => {
    const protocol = protocols.get(finding.connection ?? '');
    // The first run may have had it too: in what it lacks, on a wire that it did not tap, or by a version that it does not show.
    const wasTapped = (protocol === 'acp' ? one.model.agents : one.model.servers).length > 0;
    const lacksVersion = finding.rule !== 'stdout-noise' && greetedLater.has(protocol) && !greeted.has(protocol);
    const certain = wasTapped && one.gaps.length === 0 && !lacksVersion;
    return { type: 'finding', change: 'added', tool: null, server: null, certain, differences: [], finding };
  });
}

function withHandshake({ model }: PreparedSide): Set<Protocol | undefined> {
  return new Set(model.exchanges.filter(({ method }) => method === 'initialize').map(({ protocol }) => protocol));
}
