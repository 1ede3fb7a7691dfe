import { shortestPath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import { excerpt } from '../../text/text.js';
import { deniedBehindFolders } from '../changes/denied-commands.js';
import type { EditFault } from '../changes/judge-file.js';
import { changesOfTurns } from '../changes/judge-turns.js';
import { unplacedEdits } from '../changes/unplaced-edits.js';
import { atReport, type Fault } from './rule.js';

const PROBLEMS: Record<EditFault, (file: string) => string> = {
  'phantom-edit': (file) => `was reported as a success, and ${file} did not change`,
  'contradicted-edit': (file) => `was reported as a success, and ${file} changed in another way`,
  'ran-after-denial': (file) => `was denied, and ${file} changed all the same`,
};

/** The edits of which the disk proves such a fault. */
export function editFaults(model: RunModel, rule: EditFault): Fault[] {
  return [...allEditFaults(model)].flatMap((one) => (one.rule === rule && one.doubt === undefined ? one.fault : []));
}

/** With a `doubt`, the fault is neither proved nor ruled out. */
export function* allEditFaults(
  model: RunModel,
): Generator<{ rule: EditFault; fault: Fault; doubt: string | undefined }> {
  if (!model.observations.has('disk')) return;
  for (const work of changesOfTurns(model)) {
    const { files, session } = work;
    for (const { evidence, path } of deniedBehindFolders(work)) {
      const doubt = `was denied, and may have changed ${excerpt(shortestPath(session.cwd, path))}`;
      yield { rule: 'ran-after-denial', fault: atReport(evidence, doubt), doubt };
    }
    for (const { evidence, path, hasChanged } of unplacedEdits(work)) {
      const fate = hasChanged ? 'changed in another way' : 'did not change';
      const doubt = `may be an edit of ${excerpt(shortestPath(session.cwd, path))}, which ${fate}`;
      yield { rule: hasChanged ? 'contradicted-edit' : 'phantom-edit', fault: atReport(evidence, doubt), doubt };
    }
    for (const { fault, path } of files) {
      const evidence = fault?.evidence;
      if (!fault || !evidence) continue;
      const { rule, doubt } = fault;
      const file = excerpt(shortestPath(session.cwd, path));
      const problem = doubt === undefined ? PROBLEMS[rule](file) : `cannot be held against ${file}: ${doubt}`;
      yield { rule, fault: atReport(evidence, problem), doubt };
    }
  }
}

export function countComparedEdits(model: RunModel, session: string | undefined): number {
  const turns = model.observations.has('disk') ? changesOfTurns(model) : [];
  const files = turns.flatMap((work) => ((session ?? work.session.id) === work.session.id ? work.files : []));
  return files.filter(
    ({ verdict = '', agreement }) =>
      agreement !== 'not-compared' && ['confirmed', 'phantom', 'contradicted'].includes(verdict),
  ).length;
}
