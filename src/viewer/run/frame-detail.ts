import type { Frame } from '../../protocol/frame.js';
import { indentJson } from '../../text/indent-json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { bytesOfBase64 } from '../../text/text.js';
import type { Detail, Link, TextBlock } from '../api.js';
import { headlineOf } from './headlines.js';
import type { Snapshot } from './snapshot.js';
import { factsOf, hexBlock, jsonBlock, textBlock } from './text-blocks.js';

const MAX_PARSED = 1_000_000;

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
    frames: [],
    frameCount: 0,
  };
}

function laidOut(line: string, limit: number, title: string): TextBlock[] {
  // Laying out needs no parse, and stops at the limit, so the start of a long line is taken at its word.
  if (line.length > MAX_PARSED ? !line.startsWith('{') : parseIfPossible(line) === undefined) return [];
  return [textBlock('json', indentJson(line, limit), limit, title)];
}
