import { describeTokenParts } from '../../model/tokens.js';
import type { Frame } from '../../protocol/frame.js';
import { describeCost } from '../../query/describe-entry.js';
import { indentJson } from '../../text/indent-json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { bytesOfBase64, formatDuration } from '../../text/text.js';
import type { Block, Detail, Link, Row, TextBlock } from '../api.js';
import { entryBlocks, factsOf, hexBlock, jsonBlock, jsonBlockIfAny, textBlock } from './blocks.js';
import { callDetail, toldBlocks } from './call-detail.js';
import { changeDetail, changesOfCall, factsBlock, factsDetail } from './change-detail.js';
import { headlineOf } from './headlines.js';
import { framesOf, type Item } from './items.js';
import type { Snapshot } from './snapshot.js';

const MAX_PARSED = 1_000_000;

const MAX_FRAMES = 50;

export function itemDetail(snapshot: Snapshot, item: Item, limit: number): Detail {
  const { subject, parent } = item;
  if (subject.kind === 'wire' && parent) return itemDetail(snapshot, parent, limit);
  if (subject.kind === 'finding') {
    const { finding, repeats } = subject;
    const owner = snapshot.items.ownerOf(finding);
    const ofCall = owner?.subject.kind === 'call' && finding.call !== null && itemDetail(snapshot, owner, limit);
    const [frame] = snapshot.frames.read(framesOf(subject));
    const detail = ofCall || (frame && frameDetail(snapshot, frame, limit));
    if (detail) return { ...detail, links: [...linksToRepeats(item, repeats), ...detail.links] };
  }

  const row = snapshot.callRow(item);
  const numbers = framesOf(subject);
  return {
    row: subject.kind === 'finding' ? { ...row, findings: [subject.finding] } : row,
    links: subject.kind === 'entry' && parent?.subject.kind === 'call' ? [{ id: parent.id, text: 'Its call' }] : [],
    frames: Array.from(snapshot.frames.read(numbers.slice(0, MAX_FRAMES)), (frame) => snapshot.frameRow(frame)),
    frameCount: numbers.length,
    ...bodyOf(snapshot, item, row, limit),
  };
}

function linksToRepeats(item: Item, repeats: Item[]): Link[] {
  const index = repeats.indexOf(item);
  return Object.entries({ Previous: index - 1, Next: index + 1 }).flatMap(([word, other]) => {
    const { id, frame } = repeats[other] ?? {};
    return id ? { id, text: `${word} of its kind, ${other + 1} of ${repeats.length}, in frame ${frame}` } : [];
  });
}

function bodyOf(snapshot: Snapshot, item: Item, row: Row, limit: number): Partial<Detail> {
  const { subject, session } = item;
  const Took = row.durationMs !== null && formatDuration(row.durationMs);
  const json = (title: string, value: unknown): Block[] => jsonBlockIfAny(value, limit, title);
  const prose = (title: string, text: string): Block[] => (text ? [textBlock('prose', text, limit, title)] : []);
  switch (subject.kind) {
    case 'call':
    case 'wire': {
      const detail = callDetail(subject.evidence, row.at !== null, limit);
      const { links, blocks } = changesOfCall(snapshot, subject.evidence.call.number, limit);
      // The disk is a witness too, so the agent is not the only one to show such a call.
      const explanation = blocks.length > 0 ? undefined : detail.explanation;
      return { ...detail, explanation, links, blocks: [...(detail.blocks ?? []), ...blocks] };
    }
    case 'turn': {
      const { prompt, answer, tokens, cost, error } = subject.turn;
      const Tokens = tokens && describeTokenParts(tokens);
      const { links, blocks = [] } = factsDetail(snapshot, item, limit);
      return {
        links,
        facts: factsOf({ Took, Tokens, Cost: cost && describeCost(cost), Session: session }),
        blocks: [...prose('Prompt', prompt), ...prose('Answer', answer), ...blocks, ...json('Error', error)],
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
    case 'change':
      return changeDetail(snapshot, subject.work, subject.file, limit);
    case 'facts':
    case 'caveat':
      return {
        facts: factsOf({ Turn: subject.work.turn.number, Session: session }),
        ...factsDetail(snapshot, item.parent ?? item, limit),
      };
    case 'command':
    case 'finding':
      return {};
  }
}

/** What an item shows in the conversation, below its headline. */
export function cardBlocks({ subject }: Item, limit: number): Block[] {
  if (subject.kind === 'turn') return jsonBlockIfAny(subject.turn.error, limit, 'Error');
  if (subject.kind === 'facts') return [factsBlock(subject.work, limit)];
  if (subject.kind === 'entry') {
    const { entry } = subject;
    if (entry.kind === 'other' || (entry.kind === 'file' && entry.action === 'read')) return [];
    return entryBlocks(entry, entry.kind === 'message' ? limit * 10 : limit);
  }
  if (subject.kind !== 'call') return [];
  const { report, call } = subject.evidence;
  const onWire = call.text ? [textBlock('code', call.text, limit, 'On the wire')] : [];
  return [...(report?.content.length ? entryBlocks(report, limit) : onWire), ...toldBlocks(subject.evidence, limit)];
}

export function frameDetail(snapshot: Snapshot, frame: Frame, limit: number): Detail {
  const { number, connection, from, at, line, base64, sent, masked, cut, unterminated, http, note } = frame;
  const row = snapshot.frameRow(frame);
  const bytes = base64 === undefined ? new TextEncoder().encode(line) : bytesOfBase64(base64);
  const owner = snapshot.items.withFrame(number);
  const partner = snapshot.frames.partnerOf(number);
  const links: Link[] = [];
  if (partner)
    links.push({ id: `frame-${partner}`, text: `Its ${partner < number ? 'request' : 'response'}, frame ${partner}` });
  if (owner) links.push({ id: owner.id, text: `Part of ${headlineOf(owner.subject).label.slice(0, 100)}` });
  const remarks = [
    masked && 'credentials were masked',
    cut && 'only its start was kept',
    unterminated && 'no LF followed it',
    base64 !== undefined && 'it is no UTF-8',
  ];
  return {
    row: { ...row, label: row.label || `Frame ${number}` },
    facts: factsOf({
      Frame: `${number}, from the ${from === 'stderr' ? 'process, on stderr' : from}`,
      Connection: `${connection}, ${row.lane}`,
      Time: row.at !== null && new Date(at).toJSON(),
      Size: `${bytes.length.toLocaleString('en-US')} bytes`,
      Note: [...remarks, note].filter(Boolean).join('; '),
    }),
    forms: [
      ...laidOut(line, limit, 'JSON'),
      ...(sent === undefined ? [] : laidOut(sent, limit, 'As forwarded')),
      textBlock('code', line, limit, 'Line'),
      hexBlock(bytes, limit, 'Bytes'),
    ],
    blocks: http ? [jsonBlock(http, limit, 'HTTP')] : [],
    links,
  };
}

export function laidOut(line: string, limit: number, title: string): TextBlock[] {
  // Laying out needs no parse, and stops at the limit, so the start of a long line is taken at its word.
  if (line.length > MAX_PARSED ? !line.startsWith('{') : parseIfPossible(line) === undefined) return [];
  return [textBlock('json', indentJson(line, limit), limit, title)];
}
