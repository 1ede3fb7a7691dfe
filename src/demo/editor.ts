import type { AgentRun } from '../harness/agent-run.js';
import { runAgent } from '../harness/api.js';
import { demoAgent } from '../harness/presets.js';
import type { Finding } from '../query/check/findings.js';
import { newRunName } from '../shim/names.js';

export const DEMO_PROMPT = 'Quote 2 kg, zone local.';
export const LYING_PROMPT = 'Fix math.js.';

/** Plays the editor: starts the demo agent behind the taps, hands it the server, and sends one prompt. */
export async function recordDemo(db: string, runName: string | undefined): Promise<AgentRun> {
  const recording = { db, run: runName ?? newRunName('demo'), name: 'demo-agent' };
  const run = await runAgent({ ...demoAgent, ...recording, prompt: DEMO_PROMPT });
  // This deletes only the temporary workspace.
  run.remove();
  return run;
}

/** The lie goes into a temporary database, so that the user's newest run is the honest one. */
export async function catchLie(): Promise<{ answer: string; findings: Finding[] }> {
  const run = await runAgent({ ...demoAgent, mcpServers: {}, prompt: LYING_PROMPT });
  try {
    return { answer: run.answer, findings: run.evaluateChecks().findings };
  } finally {
    run.remove();
  }
}
