// What the page asks, and what it is told. The server answers for a database, and the offline file for itself.
import type { Verdict } from '../model/call.js';
import type { ChangeKind } from '../model/disk/records.js';
import type { RunSummary, Sender } from '../protocol/frame.js';
import type { Finding } from '../query/check/findings.js';
import type { Step } from '../query/describe-entry.js';
import type { Checked } from './checks.js';
import type { DatabaseQuestions, SessionLink } from './database-api.js';

export const VIEWS = ['timeline', 'conversation', 'calls', 'changes', 'findings', 'frames', 'stderr'] as const;
export type View = (typeof VIEWS)[number];

export function listsFrames(view: View): boolean {
  return view === 'frames' || view === 'stderr';
}

/** The filters that offer a list of values. Each is the flag of that name of `taps frames` or `taps calls`. */
export const CHOICES = ['connection', 'from', 'method', 'tool', 'server', 'status', 'verdict'] as const;
export type Choice = (typeof CHOICES)[number];
export type Filter = Partial<Record<Choice | 'session' | 'grep', string>>;

export interface List {
  run: string;
  view: View;
  filter: Filter;
}

/** One line of a list. Its texts are recorded, and not yet made printable. */
export interface Row {
  /** An id such as `call-3` or `frame-41`. */
  id: string;
  kind: string;
  frame: number | null;
  /** The time is null if the recording has no times. */
  at: number | null;
  durationMs: number | null;
  depth: number;
  from: Sender;
  /** Who acts, or for a frame its connection. */
  lane: string;
  label: string;
  summary: string;
  status: string | null;
  call?: { number: number; server: string | null; turn: number | null; verdict: Verdict | null };
  /** What is unusual about a call, and no finding: a fault that was injected, or what a model was told. */
  remarks?: string[];
  /** Only a row in the list of changes has this. */
  change?: { kind: ChangeKind | 'unchanged' | 'command' | null; calls: number[] };
  findings: Finding[];
  /** Only a row in the conversation has this. */
  blocks?: Block[];
}

export interface TextBlock {
  type: 'prose' | 'code' | 'json' | 'diff';
  title?: string;
  text: string;
  /** Only the start is given. */
  cut: boolean;
  /** The lines, counted from 0, in which it differs from the block beside it. */
  marked?: number[];
}

export type Fact = [name: string, value: string];

export type Block =
  | TextBlock
  | { type: 'image'; title?: string; url: string }
  | { type: 'steps'; title?: string; steps: Step[] }
  | { type: 'facts'; title?: string; facts: Fact[] };

export interface Link {
  id: string;
  text: string;
  /** The view to change to. */
  view?: View;
}

export interface Detail {
  row: Row;
  /** What its verdict means. */
  explanation?: string;
  facts?: Fact[];
  differences?: { path: string; reported: string; wire: string }[];
  /** For a call: row by row, what the agent said beside what the wire shows. */
  sides?: [reported: Block[], wire: Block[]][];
  /** One content in several forms, to be shown one at a time. */
  forms?: TextBlock[];
  blocks?: Block[];
  links: Link[];
  /** The first of its frames. */
  frames?: Row[];
  frameCount?: number;
  assertions?: Fact[];
}

export interface Page {
  total: number;
  start: number;
  rows: Row[];
  /** How much of the run a search has covered, from 0 to 1. Asking again takes it further. */
  searched: number;
  /** What a reader must know of the whole list. */
  caveat?: string;
}

export interface Span {
  row: Row;
  /** The span's lane, counted from 0. It is null for a turn, which lies across all lanes. */
  lane: number | null;
  start: number;
  end: number;
  /** For a call on the wire, the id of the reported call that caused it. */
  cause?: string;
}

export interface Lanes {
  caption: string;
  lanes: { name: string; from: Sender }[];
  spans: Span[];
}

export interface SessionSummary extends SessionLink {
  facts: Fact[];
}

export interface Overview extends RunSummary {
  /** How much of the run has been read, from 0 to 1. */
  read: number;
  /**
   * An outline from the derived tables can be shown. Without one, there are only frames to show until the whole run is
   * read.
   */
  outlined?: boolean;
  counts: Record<'calls' | 'failedCalls' | 'changes' | 'findings' | 'frames' | 'stderr', number>;
  sessions: SessionSummary[];
  choices: Record<Choice, [value: string, label: string][]>;
  check: Checked['summary'] | null;
}

/** The questions that the page may ask about one run. */
export interface RunQuestions {
  /** The answer is null while there is no such run. */
  overview(query: { run: string }): Overview | null;
  rows(query: List & { start: number; count: number }): Page;
  /** The index of the row that is, or is nearest to, something selected. */
  locate(query: List & { select: string }): number | null;
  /** The id of the listed problem after or before something selected. The gravest come first. */
  problem(query: List & { select?: string; by: 1 | -1 }): string | null;
  lanes(query: List & { select?: string; near: number }): Lanes;
  /** `limit` is the most characters of each block. */
  detail(query: { run: string; select: string; limit: number }): Detail | null;
}

export type Questions = RunQuestions & DatabaseQuestions;
export type Query<Name extends keyof Questions> = Parameters<Questions[Name]>[0];
export type Answer<Name extends keyof Questions> = ReturnType<Questions[Name]>;
