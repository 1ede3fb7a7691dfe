// Where each preset's program is installed here. All else about an agent is in its profile.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { nodeFrom } from './node.mjs';

const installed = (path) => join(import.meta.dirname, 'node_modules', path);

const PROGRAMS = {
  gemini: { program: 'gemini', node: 20 },
  // `opencode-ai` is only an install script that picks one of these builds.
  opencode: {
    program: 'opencode',
    path: `opencode-linux-${process.arch === 'x64' ? 'x64-baseline' : process.arch}/bin/opencode`,
  },
  claude: { program: 'claude-agent-acp', node: 22 },
  codex: { program: 'codex-acp', node: 20 },
  qwen: { program: 'qwen', node: 22 },
  goose: { program: 'goose', path: '@aaif/goose-binary-linux-x64/bin/goose' },
  kimi: { program: 'kimi', node: 22 },
};

export const AGENTS = process.env.TAPS_TEST_AGENTS?.split(' ') ?? Object.keys(PROGRAMS);

export const programOf = (agent) => PROGRAMS[agent].program;

/** A PATH with the agent on it, and a Node that is new enough for it. */
export function pathWith(agent, folder) {
  const { program, node = 20, path = `.bin/${program}` } = PROGRAMS[agent];
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  symlinkSync(installed(path), join(bin, program));
  symlinkSync(nodeFrom(node), join(bin, 'node'));
  return `${bin}:${process.env.PATH}`;
}
