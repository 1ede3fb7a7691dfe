import { describeTokenParts } from '../../model/tokens.js';
import { describeCost } from '../../query/describe-entry.js';
import { formatDuration } from '../../text/text.js';
import type { Block, Detail, Row } from '../api.js';
import { callDetail } from './call-detail.js';
import { entryBlocks } from './content-blocks.js';
import { frameDetail } from './frame-detail.js';
import { headlineOf } from './headlines.js';
import { framesOf, type Item } from './items.js';
import type { Snapshot } from './snapshot.js';
import { factsOf, jsonBlockIfAny, textBlock } from './text-blocks.js';

const MAX_FRAMES = 50;

export function itemDetail(snapshot: Snapshot, item: Item, limit: number): Detail {
  const { subject, parent } = item;
  if (subject.kind === 'wire' && parent) return itemDetail(snapshot, parent, limit);
  if (subject.kind === 'finding') {
    const { finding } = subject;
    const owner = snapshot.items.ownerOf(finding);
    if (owner?.subject.kind === 'call' && finding.call !== null) return itemDetail(snapshot, owner, limit);
    const [frame] = snapshot.frames.read(framesOf(subject));
    if (frame) return frameDetail(snapshot, frame, limit);
  }

  const row = snapshot.callRow(item);
  const numbers = framesOf(subject);
  return {
    row: subject.kind === 'finding' ? { ...row, findings: [subject.finding] } : row,
    facts: [],
    blocks: [],
    links: subject.kind === 'entry' && parent?.subject.kind === 'call' ? [{ id: parent.id, text: 'Its call' }] : [],
    frames: Array.from(snapshot.frames.read(numbers.slice(0, MAX_FRAMES)), (frame) => snapshot.frameRow(frame)),
    frameCount: numbers.length,
    ...bodyOf(item, row, limit),
  };
}

function bodyOf({ subject, session }: Item, row: Row, limit: number): Partial<Detail> {
  const Took = row.durationMs !== null && formatDuration(row.durationMs);
  const json = (title: string, value: unknown): Block[] => jsonBlockIfAny(value, limit, title);
  const prose = (title: string, text: string): Block[] => (text ? [textBlock('prose', text, limit, title)] : []);
  switch (subject.kind) {
    case 'call':
    case 'wire':
      return callDetail(subject.evidence, row.at !== null, limit);
    case 'turn': {
      const { prompt, answer, tokens, cost, error } = subject.turn;
      const Tokens = tokens && describeTokenParts(tokens);
      return {
        facts: factsOf({ Took, Tokens, Cost: cost && describeCost(cost), Session: session }),
        blocks: [...prose('Prompt', prompt), ...prose('Answer', answer), ...json('Error', error)],
      };
    }
    case 'entry': {
      const { entry } = subject;
      const About = entry.kind !== 'message' && headlineOf(subject).summary;
      const Folder = entry.kind === 'terminal' && entry.cwd;
      return {
        facts: factsOf({ About, Folder, Took, Turn: entry.turn, Session: session }),
        blocks: [...entryBlocks(entry, limit), ...json('_meta', entry.meta)],
      };
    }
    case 'exchange': {
      const { from, connection, params, result, error } = subject.exchange;
      return {
        facts: factsOf({ From: `the ${from} of connection ${connection}`, Took, Session: session }),
        blocks: [...json('Params', params), ...json('Result', result), ...json('Error', error)],
      };
    }
    case 'finding':
      return {};
  }
}

/** What an item shows in the conversation, below its headline. */
export function cardBlocks({ subject }: Item, limit: number): Block[] {
  if (subject.kind === 'turn') return jsonBlockIfAny(subject.turn.error, limit, 'Error');
  if (subject.kind === 'entry') {
    const { entry } = subject;
    if (entry.kind === 'other' || (entry.kind === 'file' && entry.action === 'read')) return [];
    return entryBlocks(entry, entry.kind === 'message' ? limit * 10 : limit);
  }
  if (subject.kind !== 'call') return [];
  const { report, call } = subject.evidence;
  if (report?.content.length) return entryBlocks(report, limit);
  return call.text ? [textBlock('code', call.text, limit, 'On the wire')] : [];
}
