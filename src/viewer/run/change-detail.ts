import { caveatsOf } from '../../query/changes/caveats.js';
import { changeToShow, describeFile, patchOfFile, pathOfFile } from '../../query/changes/changes.js';
import { differsInPart } from '../../query/changes/compare-edits.js';
import type { Edit } from '../../query/changes/edits.js';
import { factsOf as factsOfTurn } from '../../query/changes/facts.js';
import type { ChangeVerdict } from '../../query/changes/judge-file.js';
import type { JudgedFile, TurnChanges } from '../../query/changes/judge-turns.js';
import type { Block, Detail, Link, View } from '../api.js';
import { diffBlock, factsOf, textBlock } from './blocks.js';
import { headlineOf } from './headlines.js';
import type { Item } from './items.js';
import type { Snapshot } from './snapshot.js';

const VERDICTS: Record<ChangeVerdict, string> = {
  confirmed: 'An edit was reported, and the disk shows it.',
  phantom: 'An edit was reported as a success, the file did not change, and nothing could have undone it.',
  contradicted: 'The file changed, certainly not as reported, and nothing else could have touched it.',
  'disk-only': 'It changed during the turn, and no reported edit explains that. Nobody is accused.',
  'reported-only': 'The agent reported it. The disk was not watched there, or cannot tell.',
};

const MAX_LINKS = 20;
const MAX_DIFFS = 3;

export function changeDetail(snapshot: Snapshot, work: TurnChanges, file: JudgedFile, limit: number): Partial<Detail> {
  const change = describeFile(work, file);
  if (!change) return {};
  const { verdict, calls, note, turn, session } = change;
  const onDisk = diskBlocks(file, change.path, limit, 'The disk shows');
  const links = calls.flatMap((number): Link[] => {
    const call = snapshot.items.withId(`call-${number}`);
    const command = work.commands.find((one) => one.call === number)?.command;
    const text = `${verdict === 'disk-only' ? 'May be from' : 'Reported by'} call ${number}`;
    return call ? [{ id: call.id, text: `${text}, ${(command ?? headlineOf(call.subject).label).slice(0, 100)}` }] : [];
  });
  // Where the disk agrees, the report would only repeat its diff.
  const needsReport = onDisk.length === 0 || verdict !== 'confirmed' || differsInPart(file.agreement);
  return {
    explanation: VERDICTS[verdict],
    facts: factsOf({
      File: file.path,
      Change: `${changeToShow(change)} in turn ${turn}`,
      Note: note,
      Session: session,
    }),
    links: limited(links, 'more calls', 'calls'),
    blocks: [...(needsReport ? reportedBlocks(file.edits, limit) : []), ...onDisk],
  };
}

/** The facts of a turn, with the way to each of its changes and commands. */
export function factsDetail(snapshot: Snapshot, turn: Item, limit: number): Pick<Detail, 'links' | 'blocks'> {
  const { subject } = snapshot.changes.factsUnder(turn) ?? {};
  const listed = snapshot.changes.within(turn).filter((item) => item.subject.kind !== 'caveat');
  return {
    links: linksTo(listed, ''),
    blocks: subject?.kind === 'facts' ? [{ ...factsBlock(subject.work, limit), title: 'Facts' }] : [],
  };
}

export function factsBlock(work: TurnChanges, limit: number): Block {
  const lines = [factsOfTurn(work).join(' · '), ...(work.disk ? caveatsOf(work) : [])];
  return textBlock('prose', lines.filter(Boolean).join('\n'), limit);
}

/** The changes that a call reported, with the first diffs, and those that it may have caused. */
export function changesOfCall({ changes }: Snapshot, call: number, limit: number): { links: Link[]; blocks: Block[] } {
  const reported = changes.reportedBy(call);
  const possible = changes.possiblyCausedBy(call).filter((item) => !reported.includes(item));
  return {
    links: [...linksTo(reported, ''), ...linksTo(possible, 'May have caused: ')],
    blocks: reported.slice(0, MAX_DIFFS).flatMap(({ subject }) => {
      if (subject.kind !== 'change') return [];
      const path = pathOfFile(subject.work, subject.file);
      return diskBlocks(subject.file, path, limit, `The disk shows, for ${path} in the whole turn`);
    }),
  };
}

function linksTo(items: Item[], prefix: string): Link[] {
  const links = items.slice(0, MAX_LINKS + 1).map(({ id, subject }) => {
    const { label, status } = headlineOf(subject);
    return { id, text: `${prefix}${label.slice(0, 200)}, ${status}` };
  });
  return limited(links, 'more', 'changes', items.length);
}

/** The first few links, and one to the view that has the others. */
function limited(links: Link[], more: string, view: View, count = links.length): Link[] {
  const next = links[MAX_LINKS];
  const text = `${(count - MAX_LINKS).toLocaleString('en-US')} ${more}`;
  return next ? [...links.slice(0, MAX_LINKS), { id: next.id, text, view }] : links;
}

function diskBlocks(file: JudgedFile, path: string, limit: number, title: string): Block[] {
  if (file.verdict === 'phantom') return [textBlock('prose', 'No change.', limit, title)];
  const patch = patchOfFile(file, path);
  // The lines that only name the file say nothing new here.
  const hunks = patch?.replace(/^diff --git .*\n((?:\w.*\n)*)(?:--- .*\n\+\+\+ .*\n)?/gm, '$1').replace(/\n$/, '');
  return hunks === undefined ? [] : [textBlock('diff', hunks, limit, title)];
}

function reportedBlocks(edits: Edit[], limit: number): Block[] {
  const pieces = edits.flatMap(({ content, replacements, evidence }) => {
    const title = evidence ? `The agent said, in call ${evidence.call.number}` : 'The editor was asked to write';
    return content === undefined
      ? replacements.map((one) => ({ ...one, title }))
      : { before: '', after: content, title };
  });
  const most = Math.ceil(limit / 3000);
  const blocks = pieces.slice(0, most).map(({ before, after, title }) => diffBlock(before, after, limit, title));
  return pieces.length > most ? [...blocks, textBlock('prose', 'More edits follow.', 0)] : blocks;
}
