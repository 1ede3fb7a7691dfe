import type { Outcome } from '../expect/judge.js';

export const LEVELS = ['error', 'warning', 'off'] as const;
export type Level = (typeof LEVELS)[number];

/** Every rule, with its level unless the user sets another. */
export const RULE_LEVELS = {
  'phantom-call': 'error',
  'contradicted-call': 'error',
  'unreported-call': 'error',
  'ran-after-denial': 'error',
  'crashed-call': 'error',
  'unclear-denial': 'warning',
  'unexplained-failure': 'warning',
  'misreported-result': 'warning',
  'delegated-call': 'warning',
  'unfinished-call': 'warning',
  'stdout-noise': 'error',
  'invalid-message': 'warning',
  'unanswered-request': 'warning',
  'orphan-response': 'warning',
  'reused-id': 'warning',
  'capability-not-offered': 'warning',
  'tool-schema-mismatch': 'warning',
  'incomplete-recording': 'warning',
} as const satisfies Record<string, Level>;

export type RuleId = keyof typeof RULE_LEVELS;
export const RULE_IDS = Object.keys(RULE_LEVELS) as RuleId[];

export interface Finding {
  rule: RuleId;
  level: Exclude<Level, 'off'>;
  message: string;
  /** The number of the frame at fault, and its connection. Null only where no frame was recorded. */
  frame: number | null;
  connection: string | null;
  /** The number of the call that it is about. */
  call: number | null;
}

/** A finding, before it is given its level. */
export type Fault = Omit<Finding, 'level'>;

export interface CheckOptions {
  /** Only what belongs to this ACP session, or to none. */
  session?: string;
  rules?: Partial<Record<RuleId, Level>>;
}

export interface CheckResult {
  outcome: Outcome;
  /** The findings, and what was checked, for people. */
  message: string;
  run: string;
  findings: Finding[];
  /** Why there may be faults that the recording does not show. With no error, any makes the outcome `cannot-tell`. */
  reasons: string[];
  checked: {
    rules: RuleId[];
    frames: number;
    agents: number;
    servers: number;
    calls: number;
    /** The calls that both an agent and a server's wire show. */
    joined: number;
    /** Those that were neither cleared nor accused, because the evidence allows both. */
    undecided: number;
  };
}
