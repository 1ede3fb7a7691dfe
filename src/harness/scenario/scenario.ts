import type { Expectation } from '../../query/api.js';
import type { AgentOptions, RunAgentOptions } from '../options.js';

/** What to ask of which agents, how often, and what must come of it. */
export interface Scenario extends Pick<RunAgentOptions, 'workspace' | 'copyFrom' | 'baseDir' | 'timeout'> {
  agents: Map<string, AgentOptions>;
  prompts: string[];
  expectations: Expectation[];
  repeat: number;
  jobs: number;
  /** The share of an agent's runs in which each expectation must hold. */
  passRate: number;
}

/** A share above 0, written as `0.8` or `80%`. A share of 0 would hold for any agent. */
export function parsePassRate(text: string): number | undefined {
  const [, amount, percent] = /^(\d+(?:\.\d+)?|\.\d+) ?(%?)$/.exec(text) ?? [];
  const rate = Number(percent ? `${amount}e-2` : amount);
  return rate > 0 && rate <= 1 ? rate : undefined;
}
