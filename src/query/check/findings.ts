import type { Outcome } from '../expect/judge.js';
import type { Fault } from './rule.js';
import { allRules } from './rules.js';

export const LEVELS = ['error', 'warning', 'off'] as const;
export type Level = (typeof LEVELS)[number];

export type RuleId = ReturnType<typeof allRules>[number]['id'];

export function ruleIds(): RuleId[] {
  return allRules().map(({ id }) => id);
}

export interface Finding extends Pick<Fault, 'message' | 'frame' | 'connection' | 'call'> {
  rule: RuleId;
  level: Exclude<Level, 'off'>;
  /** What its repeats have in common, in this run and in others. */
  topic: string;
  /** 1, unless it also stands for later findings that are not listed. */
  count: number;
  /** The address of the section of the specification, if the rule has one. */
  spec: string | null;
}

export interface CheckOptions {
  /** Checks only what belongs to this ACP session, or to none. */
  session?: string;
  /** Every warning is an error, except where `rules` sets a level. */
  strict?: boolean;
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
