// The process beside a tap that scans the sessions' folders. It gets the traffic as orders, and prints its records.
import { writeFileSync } from 'node:fs';
import type { DiskRecord } from '../../model/disk/records.js';
import { ContentStore } from './content-store.js';
import { loadState, saveState } from './saved-state.js';
import { TurnWatch } from './turn-watch.js';
import { scanFolder } from './watched-folder.js';
import type { ScannerOrder } from './witness.js';

const CONTENTS_FD = 3;
const STATE_FD = 4;
const IDLE_MS = 2000;

const [db = '', pacedWord] = process.argv.slice(2);
const tapPid = process.ppid;
const { sessions, folders } = loadState(STATE_FD);
const watch = new TurnWatch(sessions, pacedWord === 'true', print);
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
  isSaved ||= saveState(STATE_FD, { sessions, folders });
  // With no room for its state, the scanner stays.
  if (isSaved) process.send?.(lastOrderNumber);
}
