import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type ExportedRun, exportedRun } from '../formats/export/exported-run.js';
import type { ExportOptions } from '../formats/export/options.js';
import { RunFold } from '../model/run.js';
import { builtPage } from '../os/web/page-html.js';
import type { Frame } from '../protocol/frame.js';
import { RunCheck } from '../query/check/run-check.js';
import type { Run } from '../query/run.js';
import { RunView } from '../query/run-view.js';
import { readEach } from '../store/reader.js';
import { printable } from '../text/text.js';
import { checkedOf } from './checks.js';
import type { CheckedRun } from './run/snapshot.js';

/** The page reads one block at a time, and stays responsive between them. */
const BLOCK_CHARACTERS = 500_000;

/** Escapes can make a line six times as long, and the browser holds all of it. */
const MAX_LINE = 8 * 1024 * 1024;
const KEPT_OF_LONGER = 65_536;

/** Writes the viewer as one file with a run in it, and ends the stream. It holds only what an export of the run holds. */
export async function exportHtml(run: Run, output: Writable, options: ExportOptions = {}): Promise<void> {
  const parts = readEach(run.db, (reader) => {
    const view = RunView.open(reader, run.name);
    return partsOf(exportedRun(view, options), view.asOf);
  });
  await pipeline(Readable.from(parts), output);
}

function* partsOf(exportedParts: ExportedRun, asOf: number): Generator<string> {
  const { name, startedAt, connections, frames } = exportedParts;
  const { opening, closing } = builtPage('viewer', "'none'");
  const fold = new RunFold().include(connections);
  const checks = new RunCheck().include(connections);
  yield opening;

  let block: Frame[] = [];
  let size = 0;
  let count = 0;
  for (const exported of frames()) {
    // One session's frames are numbered without gaps, as they are after an import.
    const frame = { ...shortened(exported), number: ++count };
    const paired = fold.add(frame);
    if (paired) checks.add(paired);
    block.push(frame);
    size += frame.line.length + 100;
    if (size < BLOCK_CHARACTERS) continue;
    yield dataBlock('frames', block);
    [block, size] = [[], 0];
  }
  yield dataBlock('frames', block);
  const observations = [...exportedParts.observations()];
  for (const observation of observations) fold.observe(observation);
  yield dataBlock('observations', observations);

  // The checks compile schemas to code, which the page's policy forbids, so they run here.
  const live = connections.some((connection) => connection.live);
  const complete = connections.every((connection) => connection.complete);
  const run: CheckedRun = {
    summary: { name, startedAt, live, complete, connections },
    asOf,
    checked: checkedOf(checks.report(fold.model(asOf)), connections),
  };
  yield dataBlock('run', run) + closing;
}

function shortened(frame: Frame): Frame {
  if (frame.line.length <= MAX_LINE) return frame;
  const { base64, sent, sentBase64, ...rest } = frame;
  return { ...rest, line: frame.line.slice(0, KEPT_OF_LONGER), cut: true, note: 'too long for this file' };
}

/** With no `<` in it, recorded text cannot end its block. */
function dataBlock(name: string, value: unknown): string {
  const json = printable(JSON.stringify(value)).replaceAll('<', '\\u003c');
  return `<script type="application/json" data-${name}>${json}</script>\n`;
}
