import type { Frame } from '../../model/frame.js';
import type { Detail, Link, TextBlock } from '../api.js';
import { headlineOf } from './headlines.js';
import type { Snapshot } from './snapshot.js';
import { factsOf, hexBlock, indentJson, jsonBlock, textBlock } from './text-blocks.js';

export function frameDetail(snapshot: Snapshot, frame: Frame, limit: number): Detail {
  const { number, connection, from, at, line, base64, sent, masked, cut, unterminated, http, note } = frame;
  const row = snapshot.frameRow(frame);
  const bytes =
    base64 === undefined ? new TextEncoder().encode(line) : Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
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
  try {
    JSON.parse(line);
  } catch {
    return [];
  }
  return [textBlock('json', indentJson(line, limit), limit, title)];
}
