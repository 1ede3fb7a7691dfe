// What one life of the scanner leaves to the next. A turn's first scan waits for this to be read, so each tree is kept
// in columns: as JSON, it takes half as long to read as to scan.
import { fstatSync, ftruncateSync, readSync, writeSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { attempt } from '../../text/errors.js';
import type { Entry } from './tree.js';
import type { FolderState } from './watched-folder.js';

export interface ScannerState<Folder = FolderState> {
  /** The folders of each session. */
  sessions: Map<string, string[]>;
  folders: Map<string, Folder>;
}

/** Each entry comes before those within it. */
interface Columns {
  numbers: Float64Array;
  /** Names and hashes, with NUL between them, which neither can hold. */
  texts: string;
  /** The few different words of `kind` and `noPatch`, which `numbers` refers to by position. */
  words: (string | undefined)[];
}

type SavedState = ScannerState<Omit<FolderState, 'tree'> & { tree: Columns }>;

const NONE = -1;

/** Returns false if there is no room for it. */
export function saveState(fd: number, { sessions, folders }: ScannerState): boolean {
  const saved: SavedState = { sessions, folders: new Map() };
  for (const [folder, state] of folders) saved.folders.set(folder, { ...state, tree: columnsOf(state.tree) });
  const bytes = serialize(saved);
  if (attempt(() => writeSync(fd, bytes, 0, bytes.length, 0)) !== bytes.length) return false;
  ftruncateSync(fd, bytes.length);
  return true;
}

export function loadState(fd: number): ScannerState {
  const bytes = Buffer.allocUnsafe(fstatSync(fd).size);
  readSync(fd, bytes, 0, bytes.length, 0);
  const saved: SavedState = bytes.length > 0 ? deserialize(bytes) : { sessions: new Map(), folders: new Map() };
  const folders = new Map<string, FolderState>();
  for (const [folder, state] of saved.folders) folders.set(folder, { ...state, tree: treeOf(state.tree) });
  return { sessions: saved.sessions, folders };
}

function columnsOf(tree: Entry): Columns {
  const numbers: number[] = [];
  const texts: string[] = [];
  const words: Columns['words'] = [];
  const positionOf = (word: string | undefined): number =>
    words.includes(word) ? words.indexOf(word) : words.push(word) - 1;
  const add = (entry: Entry): void => {
    texts.push(entry.name, entry.hash ?? '');
    numbers.push(positionOf(entry.kind), entry.inode, entry.size, entry.mtime, entry.ctime);
    numbers.push(Number(entry.isExecutable), Number(entry.isFresh), entry.noticedAfter, positionOf(entry.noPatch));
    numbers.push(entry.offset ?? NONE, entry.children?.length ?? NONE);
    entry.children?.forEach(add);
  };
  add(tree);
  return { numbers: Float64Array.from(numbers), texts: texts.join('\0'), words };
}

/** Takes the values in the order in which `columnsOf` adds them. */
function treeOf({ numbers, texts, words }: Columns): Entry {
  const allTexts = texts.split('\0');
  let [numbersTaken, textsTaken] = [0, 0];
  const number = (): number => numbers[numbersTaken++] ?? NONE;
  const text = (): string => allTexts[textsTaken++] ?? '';
  const take = (): Entry => {
    const entry: Entry = {
      name: text(),
      hash: text() || undefined,
      kind: words[number()] as Entry['kind'],
      inode: number(),
      size: number(),
      mtime: number(),
      ctime: number(),
      isExecutable: number() === 1,
      isFresh: number() === 1,
      noticedAfter: number(),
      noPatch: words[number()] as Entry['noPatch'],
      offset: number(),
      children: undefined,
    };
    if (entry.offset === NONE) entry.offset = undefined;
    const children = number();
    if (children !== NONE) entry.children = [];
    for (let left = children; left > 0; left--) entry.children?.push(take());
    return entry;
  };
  return take();
}
