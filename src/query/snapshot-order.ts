import type { CallEvidence } from '../model/run.js';
import { canonicalJson, type JsonObject } from '../text/json.js';
import type { CallExpectation, CallStep, Expectation } from './expect/expectation.js';
import { escapeGlob } from './snapshot.js';

/** Each step is judged against every call. */
const MAX_STEPS = 200;
const TELLING_KEYS = ['server', 'arguments', 'status', 'text', 'result', 'errorInclude'] as const;

interface Orders {
  /** Each entry has alternatives, the strictest first. */
  orders: Expectation[][];
  /** What the orders leave open. */
  open: string[];
}

/** The orders that the sent calls keep. `wanted` has the expectation of each call. */
export function ordersOf(sent: CallEvidence[], wanted: CallExpectation[]): Orders {
  const groups = overlappingGroups(sent.slice(0, MAX_STEPS));
  const steps = distinctSteps(wanted.slice(0, MAX_STEPS));
  const names = sent.map(({ call }) => escapeGlob(call.tool));
  const chain = groups.flatMap((group) => group.slice(0, 1));
  // The chain has the first call of each group. The others are held against each call of the groups beside theirs.
  const pairs = groups.flatMap((group, index) =>
    group.flatMap((earlier) => (groups[index + 1] ?? []).map((later) => [earlier, later])).slice(1),
  );
  const sequences = [...(chain.length > 1 ? [chain] : []), ...pairs.slice(0, MAX_STEPS)];
  return {
    orders: sequences.map((places) =>
      [steps, names].map((all) => ({ order: places.flatMap((place) => all[place] ?? []) })),
    ),
    open: [
      ...(groups.some(({ length }) => length > 1) ? ['the order among calls that overlapped is open'] : []),
      ...(Math.max(sent.length, pairs.length) > MAX_STEPS ? [`the order is open after ${MAX_STEPS} steps`] : []),
    ],
  };
}

/** The places of the calls, grouped where they overlapped, since those may start in another order next time. */
function overlappingGroups(sent: CallEvidence[]): number[][] {
  const groups: number[][] = [];
  let end = -1;
  for (const [place, { wire }] of sent.entries()) {
    if (end < (wire?.frames[0] ?? 0)) groups.push([]);
    groups.at(-1)?.push(place);
    end = Math.max(end, wire?.endFrame ?? Number.POSITIVE_INFINITY);
  }
  return groups;
}

/** A step has the tool's name, and only as much more as tells its call from the others. */
function distinctSteps(calls: CallExpectation[]): CallStep[] {
  const keyed = calls.map((call) => ({ call, texts: TELLING_KEYS.map((key) => canonicalJson([call[key]])) }));
  return keyed.map(({ call, texts }) => {
    const { tool = '*' } = call;
    const fields: JsonObject = {};
    let alike = keyed.filter((one) => one.call.tool === tool);
    for (const [index, key] of TELLING_KEYS.entries()) {
      const same = alike.filter((one) => one.texts[index] === texts[index]);
      if (same.length < alike.length && call[key] !== undefined) fields[key] = call[key];
      alike = same;
    }
    return Object.keys(fields).length > 0 ? { tool, ...fields } : tool;
  });
}
