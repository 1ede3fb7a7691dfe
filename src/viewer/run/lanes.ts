import type { Lanes, Span } from '../api.js';
import { headlineOf } from './headlines.js';
import type { Item } from './items.js';
import { EDITOR, type Snapshot } from './snapshot.js';

/** More spans than this could not be told apart on the screen. */
const MAX_SPANS = 100;

/** The spans of the selected item's turn, or else of the rows from about `near` on. */
export function lanesOf(snapshot: Snapshot, rows: Item[], selected: Item | undefined, near: number): Lanes {
  const list = rows.filter(({ subject }) => subject.kind !== 'facts');
  const turn = selected && turnOf(selected);
  const scope = turn ? list.filter((item) => turnOf(item) === turn) : list;
  const wanted = selected && turn ? scope.indexOf(selected) - MAX_SPANS / 2 : near;
  const first = Math.max(0, Math.min(wanted, scope.length - MAX_SPANS));
  const shown = scope.slice(first, first + MAX_SPANS).filter(({ subject }) => subject.kind !== 'finding');
  const isWhole = scope.length <= MAX_SPANS;

  const lanes = new Map<string, Lanes['lanes'][number] & { index: number }>();
  const laneOf = (from: Span['row']['from'], name: string): number => {
    const lane = lanes.get(`${from} ${name}`) ?? { from, name, index: lanes.size };
    lanes.set(`${from} ${name}`, lane);
    return lane.index;
  };
  const { agents = [], servers = [] } = snapshot.folded?.model ?? {};
  if (agents.length > 0) laneOf('client', EDITOR);
  for (const { connection } of agents) laneOf('agent', connection.name);
  for (const { names } of servers) laneOf('server', names[0]);

  const headlines = [...new Set(shown.flatMap((item) => [turnOf(item) ?? item, item]))].map(
    (item) => [item, headlineOf(item.subject)] as const,
  );
  const times = headlines
    .filter(([item]) => isWhole || item.subject.kind !== 'turn')
    .flatMap(([, { start, end }]) => [start, end ?? start]);
  const [from, to] = times.length > 0 ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const spans = headlines.map(([item, headline]): Span => {
    const row = snapshot.itemRow(item, headline);
    const { start, end = start } = headline;
    const within = (time: number): number => Math.max(from, Math.min(time, to));
    // What has no end goes on as long as its turn does.
    const own = turnOf(item)?.subject;
    const last = end ?? (own?.kind === 'turn' ? own.turn.endedAt : null) ?? to;
    return {
      row,
      lane: row.kind === 'turn' ? null : laneOf(row.from, row.lane),
      start: within(start),
      end: within(Math.max(start, last)),
      cause: row.kind === 'wire' ? item.parent?.id : undefined,
    };
  });
  const listed = list.length === snapshot.items.timeline.length ? 'The whole run' : 'What matches';
  const [whole, part] = turn ? ['The selected turn', 'Part of the turn'] : [listed, 'Nearby rows'];
  return { caption: isWhole ? whole : part, lanes: [...lanes.values()], spans };
}

function turnOf(item: Item): Item | undefined {
  const root = item.parent?.parent ?? item.parent ?? item;
  return root.subject.kind === 'turn' ? root : undefined;
}
