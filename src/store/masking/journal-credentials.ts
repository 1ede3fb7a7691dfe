// Several processes ingest one run, a step at a time, so what one has learnt of its credentials must reach the next.
import { existsSync } from 'node:fs';
import { JournalPaths, RecordKind } from '../journal-format.js';
import { type Position, readSegment } from '../segment-reader.js';
import { type Database, kept } from '../sqlite.js';
import { keepersOfRun } from './kept-credentials.js';
import { MaskKey } from './key.js';
import { knownSecretsOfRun, readFingerprints, saveFingerprints } from './known-files.js';
import { StoredMasker } from './masker.js';

interface OpenJournal {
  run: string;
  journal: string;
  isParent: number;
  /** The connection's cursor, as JSON. */
  state: string;
}

const SELECT_OPEN = `
  SELECT runs.name AS run, other.journal, other.id IS own.parent_id AS isParent, state
  FROM connections own CROSS JOIN runs ON runs.id = own.run_id
    CROSS JOIN journal_cursors CROSS JOIN connections other ON other.id = connection_id
  WHERE own.id = ? AND other.run_id = own.run_id`;

const MAX_LINE = 1024 * 1024;

/** The credentials of a run, for one step of one of its journals. The caller holds the write transaction. */
export class JournalCredentials {
  readonly masker: StoredMasker;
  /** How many of its journal's fingerprints the stored rows have been searched for, once this step commits. */
  searched: number;
  readonly #run: string;
  readonly #own: JournalPaths;
  readonly #others: JournalPaths[];

  constructor(db: Database, connectionId: number, own: JournalPaths) {
    const open = kept(db, SELECT_OPEN).all(connectionId) as OpenJournal[];
    this.#run = open[0]?.run ?? '';
    const known = knownSecretsOfRun(this.#run);
    this.masker = new StoredMasker(new MaskKey(db.name), known);
    this.#own = own;
    this.#others = open.flatMap(({ journal }) => (journal === own.key ? [] : new JournalPaths(own.folder, journal)));
    const files = open.map(({ journal, state }) => ({
      isOwn: journal === own.key,
      fingerprints: readFingerprints(new JournalPaths(own.folder, journal)),
      searched: (JSON.parse(state) as { searched?: number }).searched ?? 0,
    }));
    for (const { fingerprints, searched } of files) for (const one of fingerprints.slice(0, searched)) known.add(one);
    // The rest came from a tap's command or environment, or from a connection that has ended.
    for (const { fingerprints, isOwn } of files.sort((a, b) => Number(b.isOwn) - Number(a.isOwn)))
      for (const one of fingerprints) if (known.add(one) && isOwn) this.masker.hasNews = true;
    this.searched = files[0]?.fingerprints.length ?? 0;

    const parent = open.find(({ isParent }) => isParent);
    if (parent) this.#readAhead(parent);
  }

  /** The journal of a connection that has ended is deleted, so the others of its run take over what it knew. */
  save(hasEnded: boolean): void {
    const { learnt } = this.masker;
    saveFingerprints(this.#own, learnt);
    // The count differs if the tap has added some of its own meanwhile.
    if (learnt.length > 0 && readFingerprints(this.#own).length === this.searched + learnt.length)
      this.searched += learnt.length;
    const all = hasEnded ? readFingerprints(this.#own) : [];
    if (all.length === 0) return;
    // A tap that left only a trace has no journal here.
    const others = this.#others.filter(({ head }) => existsSync(head));
    for (const other of [...others, ...keepersOfRun(this.#own.folder, this.#run)]) {
      const digests = new Set(readFingerprints(other).map(([, , , digest]) => digest));
      saveFingerprints(
        other,
        all.filter(([, , , digest]) => !digests.has(digest)),
      );
    }
  }

  /** A server is ingested before its agent, and may print what the agent was given for it. */
  #readAhead(parent: OpenJournal): void {
    const paths = new JournalPaths(this.#own.folder, parent.journal);
    let line = '';
    for (let position: Position = JSON.parse(parent.state); ; ) {
      const read = readSegment(paths, position, Number.POSITIVE_INFINITY);
      if (read.stop === 'missing') return;
      for (const { kind, stream, payload } of read.records) {
        if (stream !== 0) continue;
        // A rewrite has the whole line that was sent after its first four bytes and the end of the line received.
        const text =
          kind === RecordKind.rewrite ? `\n${payload.subarray(4 + payload.readUInt32LE(0))}\n` : `${payload}`;
        const lines = (line + text).split('\n');
        line = lines.pop()?.slice(0, MAX_LINE) ?? '';
        for (const one of lines) this.masker.line(one);
      }
      const next = read.stop === 'more' ? { offset: read.offset } : { segment: position.segment + 1, offset: 0 };
      position = { ...position, ...next };
    }
  }
}
