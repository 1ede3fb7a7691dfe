import type { Outcome } from '../expect/judge.js';
import type { Fault } from './rule.js';
import { RULES } from './rules.js';

export const LEVELS = ['error', 'warning', 'off'] as const;
export type Level = (typeof LEVELS)[number];

export type RuleId = (typeof RULES)[number]['id'];
export const RULE_IDS: RuleId[] = RULES.map(({ id }) => id);

export interface Finding extends Fault {
  rule: RuleId;
  level: Exclude<Level, 'off'>;
}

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
    /** The edited files whose report was held against the disk. */
    edits: number;
    /** The calls that were neither cleared nor accused, because the evidence allows both. */
    undecided: number;
  };
}
