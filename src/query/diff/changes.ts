import type { Call } from '../../model/call.js';
import type { RunModel } from '../../model/run.js';
import { MaskKey } from '../../store/masking/key.js';
import { TapsError } from '../../text/errors.js';
import { isObject, type JsonObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import type { Finding } from '../check/findings.js';
import { differences } from '../compare.js';

/** One of the two runs, or any part of one. */
export interface DiffSide {
  name: string;
  model: RunModel;
  /** Why some of its journal is not in the model. */
  backlogs: string[];
  findings: Finding[];
}

/** A side, with what is worked out about it before the comparison. */
export interface PreparedSide extends DiffSide {
  /** Why this side may have had calls that its recording does not show. */
  gaps: string[];
  /** The name by which the first run knows one of this side's servers. */
  commonName(server: string): string;
  /** Gives one name, within a JSON text, to the folders that stand for each other in the two runs. */
  withCommonFolders(json: string): string;
}

/** A value is missing where that run has nothing at the path. */
export interface ValueChange {
  path: string;
  first?: unknown;
  second?: unknown;
}

interface ChangeBase {
  tool: string;
  server: string | null;
  /** This is false if what a recording lacks could explain the change. */
  certain: boolean;
  differences: ValueChange[];
}

export interface CallChange extends ChangeBase {
  type: 'call';
  change: 'added' | 'dropped' | 'reordered' | 'changed';
  first: Call | null;
  second: Call | null;
}

/** A change of a tool's definition. */
export interface ToolChange extends ChangeBase {
  type: 'tool';
  change: 'added' | 'dropped' | 'changed';
}

/** A finding that only the second run has. */
export interface FindingChange extends Omit<ChangeBase, 'tool'> {
  type: 'finding';
  change: 'added';
  tool: null;
  finding: Finding;
}

/** A file that only one of the runs wrote or deleted. */
export interface FileChange extends Omit<ChangeBase, 'tool'> {
  type: 'file';
  change: 'added' | 'dropped';
  tool: null;
  file: { path: string; kind: 'written' | 'deleted' };
}

export type Change = CallChange | ToolChange | FindingChange | FileChange;

/** How the calls, or the tools, of two runs differ. */
export interface PartDiff<Item> {
  changes: Item[];
  /** What could not be compared, and why. */
  doubts: string[];
  /** How many were in both runs. */
  compared: number;
}

const ROOTS = [
  'arguments',
  'title',
  'targets',
  'kind',
  'written',
  'turn',
  'status',
  'result',
  'error',
  'verdict',
  'order',
  'tools',
  'findings',
  'files',
  'resources',
];
const STEP = /\.([^.[\]]+)|\[(\d+|\*)\]|\[("(?:[^"\\]|\\.)*")\]/gy;
const ANY = '*';
/** The runs may be of two databases, so only the masks that need no key can be read. */
const TOKENS = new MaskKey();

/** `taps run` makes new folders for each run, so their names are no difference. */
const RANDOM_FOLDER = /(agent-taps-(?:workspace|home)-)[A-Za-z\d]{6}/g;

/** Gives one name, within a JSON text, to the folders that are another in each run. */
export function steadyFolders({ withCommonFolders }: PreparedSide, json: string): string {
  return withCommonFolders(json).replace(RANDOM_FOLDER, '$1*');
}

/** Parts of a run that the caller wants left out, such as `result` or `arguments.items[*].id`. */
export function ignoring(texts: string[]) {
  const paths = texts.map(parsePath);
  return {
    has: (root: string): boolean => paths.some((path) => path.length === 1 && path[0] === root),
    /** A copy of an object whose keys are roots, without what is ignored. */
    strip: (value: JsonObject): JsonObject => paths.reduce((rest, path) => without(rest, path) as JsonObject, value),
  };
}

export type Ignored = ReturnType<typeof ignoring>;

/** Where two values differ, and the paths at which a mask on either side hides whether they do. */
export function compareValues(
  path: string,
  [first, second]: [unknown, unknown],
  masked: boolean,
): { found: ValueChange[]; hidden: string[] } {
  const found: ValueChange[] = [];
  const hidden: string[] = [];
  const how = { subset: false, masked, masks: TOKENS };
  for (const difference of differences(path, first, second, how)) {
    const { expected, received } = difference;
    const [reversed] = differences(path, received, expected, how);
    // One side may spell out the token that the other has masked.
    if (!reversed) continue;
    if (difference.hidden || reversed.hidden) hidden.push(difference.path);
    else found.push({ path: difference.path, first: expected, second: received });
  }
  return { found, hidden };
}

function parsePath(text: string): string[] {
  const matches = [...`.${text}`.matchAll(STEP)];
  const steps = matches.map(([, key, index, quoted = '""']) => key ?? index ?? String(JSON.parse(quoted)));
  if (matches.map(([whole]) => whole).join('') === `.${text}` && ROOTS.includes(steps[0] ?? '')) return steps;
  throw new TapsError(
    'USAGE',
    `Cannot ignore "${excerpt(text)}": give a path such as arguments.id, which starts with one of ${ROOTS.join(', ')}.`,
  );
}

/** An item of an array leaves a null behind, so that the others keep their places. */
function without(value: unknown, [step, ...rest]: string[]): unknown {
  const isMeant = (key: string | number): boolean => step === ANY || step === String(key);
  if (Array.isArray(value))
    return value.map((item, index) => (!isMeant(index) ? item : rest.length > 0 ? without(item, rest) : null));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => {
      if (!isMeant(key)) return [[key, member]];
      return rest.length > 0 ? [[key, without(member, rest)]] : [];
    }),
  );
}
