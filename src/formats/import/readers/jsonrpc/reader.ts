import { MAX_FRAME_BYTES } from '../../../../protocol/frame.js';
import type { TextLine } from '../../input.js';
import { CUT_OFF, type ReadingJob } from '../../stage.js';
import { damageIn, readTextLog } from '../text-log.js';
import { Capture } from './capture.js';
import { entriesIn } from './entries.js';
import type { Entry } from './entry.js';

/** The layout is learnt from this much of the log, which waits in memory until then. */
const SAMPLE_ENTRIES = 1000;
const SAMPLE_CHARACTERS = 8_000_000;

/** Matches a message, also one that lacks its `jsonrpc` or is quoted in a string. */
const MARKER = /jsonrpc\\?["']?\s{0,9}:|"method\\?"\s{0,9}:\s{0,9}\\?"\w{1,40}\//;
/** Matches a label for stderr, where a program may print its own traffic. */
const STDERR = /^\W*std_?err\W*$/i;
/** Lines of an export of ours, which say what they lost in ways that this reader does not know. */
const OF_AN_EXPORT = /^\s*\{"type":"frame","connection":/;

/** JSON that is printed over several lines. */
interface Block {
  number: number;
  indent: number;
  text: string;
}

export async function read(job: ReadingJob): Promise<void> {
  const sample: Entry[] = [];
  let sampled = 0;
  let capture: Capture | undefined;
  let loss: string | undefined;
  let block: Block | undefined;
  const lose = (reason: string): void => {
    loss ??= reason;
  };

  function begin(): Capture {
    const begun = new Capture(job, sample);
    for (const entry of sample.splice(0)) begun.add(entry);
    return begun;
  }

  /** Reads one record. Returns false if it has no message. */
  function readRecord(text: string, number: number, terminated: boolean): boolean {
    if (OF_AN_EXPORT.test(text))
      throw job.input.refusal('it is part of an agent-taps export that lacks its first line', number);
    const entries = entriesIn(text, number);
    if (!entries && /^\s*\{\s*"/.test(text)) lose(terminated ? damageIn(number) : CUT_OFF);
    for (const entry of entries ?? []) {
      if ([...entry.fields.values()].some((value) => STDERR.test(String(value)))) continue;
      if (capture) capture.add(entry);
      else sample.push(entry);
      sampled += entry.line.length;
      if (sample.length === SAMPLE_ENTRIES || sampled > SAMPLE_CHARACTERS) capture ??= begin();
    }
    return entries !== undefined && (entries.length > 0 || !MARKER.test(text));
  }

  function endBlock(terminated: boolean): void {
    if (block && !readRecord(block.text, block.number, terminated) && (block.text === '{' || MARKER.test(block.text)))
      lose(damageIn(block.number));
    block = undefined;
  }

  function readLine({ text, number, terminated }: TextLine): boolean {
    const indent = text.search(/\S/);
    if (
      block &&
      block.text.length < MAX_FRAME_BYTES &&
      (indent === -1 || indent > block.indent || text[indent] === '}')
    ) {
      block.text += `\n${text}`;
      if (indent !== -1 && indent <= block.indent) endBlock(true);
      return true;
    }
    endBlock(true);
    if (!/^[^{"]*\{$/.test(text.trimEnd())) return readRecord(text, number, terminated);
    block = { number, indent, text };
    return terminated;
  }

  await readTextLog(job.input, {
    log: { lose },
    marker: MARKER,
    lineStart: /^\s*(?:[[{]|\d{1,4}(?:-|$))|\{"/,
    readLine,
  });
  endBlock(false);
  capture ??= begin();
  if (loss) capture.log.lose(loss);
  capture.log.finish();
}
