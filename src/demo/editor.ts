import type { AgentRun } from '../harness/agent-run.js';
import { demoAgent } from '../harness/presets.js';
import { runAgent } from '../harness/run-agent.js';
import { newRunName } from '../shim/names.js';

export const DEMO_PROMPT = 'Quote 2 kg, zone local.';

/** Plays the editor: starts the demo agent behind the taps, hands it the server, and sends one prompt. */
export function recordDemo(db: string, runName: string | undefined): Promise<AgentRun> {
  const recording = { db, run: runName ?? newRunName('demo'), name: 'demo-agent' };
  return runAgent({ ...demoAgent, ...recording, workspace: '.', prompt: DEMO_PROMPT });
}
