// The process beside a tap that scans the sessions' folders. It gets the traffic as orders, and prints its records.
import { fstatSync, ftruncateSync, readSync, writeFileSync, writeSync } from 'node:fs';
import type { DiskRecord } from '../../model/disk/records.js';
import { attempt } from '../../text/errors.js';
import { ContentStore } from './content-store.js';
import { TurnWatch } from './turn-watch.js';
import { type FolderState, scanFolder } from './watched-folder.js';
import type { ScannerOrder } from './witness.js';

/** What one life of the scanner leaves to the next. */
interface SavedState {
  sessions: [id: string, folders: string[]][];
  folders: [folder: string, FolderState][];
}

const CONTENTS_FD = 3;
const STATE_FD = 4;
const IDLE_MS = 2000;

const [db = '', pacedWord] = process.argv.slice(2);
const tapPid = process.ppid;
const saved = loadState();
const folders = new Map(saved.folders);
const watch = new TurnWatch(new Map(saved.sessions), pacedWord === 'true', print);
const contents = new ContentStore(CONTENTS_FD, db);
let lastOrder: ScannerOrder | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let isScanPlanned = false;
let isSaved = true;

process.on('disconnect', () => process.exit(0));
process.on('message', (order: ScannerOrder) => {
  clearTimeout(idleTimer);
  lastOrder = order;
  for (const chunk of order.chunks) watch.hear(chunk);
  if (order.isLast) watch.agentEnded();
  // The orders that piled up during a scan are all taken first, so that one scan serves them.
  if (!isScanPlanned) setImmediate(scanWhatIsDue);
  isScanPlanned = true;
});

function scanWhatIsDue(): void {
  isScanPlanned = false;
  if (!lastOrder) return;
  const { at, isLast, number } = lastOrder;
  for (const due of watch.takeDue(at)) {
    const state = scanFolder({ ...due, after: at, isLast }, folders.get(due.folder), {
      db,
      contents,
      print,
      onProgress,
    });
    if (state) folders.set(due.folder, state);
    else folders.delete(due.folder);
    isSaved = false;
  }
  if (isLast) process.exit(0);
  if (!watch.isBusy) idleTimer = setTimeout(offerToLeave, IDLE_MS, number);
}

/** A long scan must not outlive a tap that was killed. */
function onProgress(): void {
  if (process.ppid !== tapPid) process.exit(0);
}

function print(record: DiskRecord): void {
  isSaved = false;
  writeFileSync(1, `${JSON.stringify(record)}\n`);
}

function offerToLeave(lastOrderNumber: number): void {
  if (!isSaved) {
    const state: SavedState = { sessions: [...watch.sessions], folders: [...folders] };
    const bytes = Buffer.from(JSON.stringify(state));
    // With no room for its state, the scanner stays.
    if (attempt(() => writeSync(STATE_FD, bytes, 0, bytes.length, 0)) !== bytes.length) return;
    ftruncateSync(STATE_FD, bytes.length);
    isSaved = true;
  }
  process.send?.(lastOrderNumber);
}

function loadState(): SavedState {
  const bytes = Buffer.allocUnsafe(fstatSync(STATE_FD).size);
  readSync(STATE_FD, bytes, 0, bytes.length, 0);
  return bytes.length > 0 ? (JSON.parse(bytes.toString()) as SavedState) : { sessions: [], folders: [] };
}
