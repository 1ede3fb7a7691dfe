import type { Lanes, Span } from '../api.js';
import type { Axis } from './time-axis.js';

/** A box is measured in pixels. `room` is how far it is to the next box on the same track. */
export interface Box {
  left: number;
  width: number;
  top: number;
  height: number;
  room: number;
}

export const TRACK_HEIGHT = 20;
export const MIN_WIDTH = 4;
const PADDING = 3;
const MAX_TRACKS = 6;

/** A lane keeps its height whatever is in it, so that the list below never moves under the pointer. */
export function laneHeight({ from }: Lanes['lanes'][number]): number {
  return (from === 'agent' ? 2 : 1) * TRACK_HEIGHT + 2 * PADDING;
}

/** Places each span on the first free track of its lane. Where more run at once than fit, all get thinner. */
export function layOut({ lanes, spans }: Lanes, { percentOf }: Axis, width: number): Map<Span, Box> {
  const xOf = (time: number): number => (percentOf(time) * width) / 100;
  const boxes = new Map<Span, Box>();
  let laneTop = 0;
  lanes.forEach((lane, index) => {
    const tracks: Box[][] = [];
    const own = spans.filter((span) => span.lane === index).sort((a, b) => a.start - b.start);
    const lasting = (span: Span): boolean => xOf(span.end) - xOf(span.start) > MIN_WIDTH;
    for (const span of own) {
      const left = xOf(span.start);
      const box = { left, width: xOf(span.end) - left, top: 0, height: 0, room: width - left };
      const isFree = (track: Box[]): boolean => track.every((other) => other.left + other.width <= left);
      // What takes no time never makes the others thinner.
      const most = lasting(span) ? MAX_TRACKS : Math.floor(laneHeight(lane) / TRACK_HEIGHT);
      const track = tracks.find(isFree) ?? (tracks.length < most ? tracks[tracks.push([]) - 1] : tracks.at(-1));
      const before = track?.at(-1);
      if (before) before.room = left - before.left;
      track?.push(box);
      boxes.set(span, box);
    }
    const step = Math.min(TRACK_HEIGHT, (laneHeight(lane) - 2 * PADDING) / tracks.length);
    tracks.forEach((track, row) => {
      for (const box of track)
        Object.assign(box, { top: laneTop + PADDING + 1 + row * step, height: step - (step < 8 ? 1 : 2) });
    });
    laneTop += laneHeight(lane);
  });
  return boxes;
}
