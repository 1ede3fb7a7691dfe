// The rows of the derived tables. `schema.ts` says what each column means.
import type { CallStatus, Verdict } from '../../model/call.js';
import type { MessageEntry } from '../../model/session.js';

interface AtFrame {
  frame: number;
  frameId: number | null;
}

export interface SummaryRow {
  rules: string;
  revision: number;
  settled: number;
  lastFrameId: number | null;
  idle: number;
  calls: number;
  failedCalls: number;
  errors: number;
  warnings: number;
  outcome: 'pass' | 'fail' | 'cannot-tell';
  reasons: string;
  checked: string;
  failure: string | null;
}

export interface SessionRow extends AtFrame {
  session: string;
  connection: string;
  agent: string;
  parent: string | null;
  cwd: string | null;
  title: string | null;
  prompt: string | null;
  turns: number;
  startedAt: number;
  lastActiveAt: number | null;
}

export interface TurnRow extends AtFrame {
  session: string;
  turn: number;
  connection: string;
  agent: string;
  prompt: string;
  startedAt: number;
  endedAt: number | null;
  stopReason: string | null;
  inputTokens: number | null;
  outputTokens: number | null;
  totalTokens: number | null;
  cachedReadTokens: number | null;
  cachedWriteTokens: number | null;
  mayBePartial: number | null;
  mayBeCumulative: number | null;
  cost: number | null;
  currency: string | null;
  disk: 'seen' | 'partly-seen' | 'not-watched' | null;
}

export interface CallRow extends AtFrame {
  number: number;
  tool: string;
  server: string | null;
  kind: string | null;
  status: CallStatus;
  verdict: Verdict;
  exitCode: number | null;
  agent: string | null;
  session: string | null;
  turn: number | null;
  startedAt: number;
  durationMs: number | null;
  input: string;
  output: string;
  told: string | null;
  fault: string | null;
  doubts: number;
  otherServers: string | null;
  record: string | null;
  frames: string;
}

export interface MessageRow extends Pick<MessageEntry, 'turn' | 'role' | 'text' | 'frame'> {
  session: string;
  agent: string;
  replayed: number;
  startedAt: number;
}

export interface ChangeRow extends AtFrame {
  session: string;
  turn: number;
  startedAt: number;
  path: string;
  change: string;
  verdict: string;
  calls: string;
  note: string | null;
}

export interface FindingRow {
  rule: string;
  level: 'error' | 'warning';
  message: string;
  topic: string;
  count: number;
  spec: string | null;
  connection: string | null;
  call: number | null;
  frame: number | null;
  frameId: number | null;
}

export interface RowOf {
  summaries: SummaryRow;
  sessions: SessionRow;
  turns: TurnRow;
  calls: CallRow;
  changes: ChangeRow;
  findings: FindingRow;
  message_texts: MessageRow;
  call_times: Pick<CallRow, 'agent' | 'tool' | 'server'> & { times: Buffer };
  text_filters: { bits: Buffer };
  streamed_texts: { deflated: Buffer };
  answers: { question: string; answer: string };
}

/** All that is derived from one run. */
export type RunRows = { [Table in keyof RowOf]: RowOf[Table][] } & { summaries: [SummaryRow] };
