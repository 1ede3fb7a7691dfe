import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

const BUILT_INS = {
  shell: ['bash'],
  read: ['read'],
  write: ['edit', 'write', 'multiedit', 'patch', 'apply_patch'],
  search: ['grep', 'glob', 'list'],
  delegate: ['task'],
  inert: ['todowrite', 'todoread', 'webfetch', 'websearch', 'question'],
};

export const OPENCODE: Profile = {
  ...GENERIC,
  recognises: (name) => /^opencode$/i.test(name),
  // Only a call's first title is its tool's name. That of an MCP tool is its server's, an underscore, and its own.
  toolOf({ titles: [name = ''] }) {
    if (!/^[\w-]+$/.test(name)) return undefined;
    return name.includes('_') && !Object.values(BUILT_INS).flat().includes(name) ? { mcp: name } : { builtIn: name };
  },
  builtIns: BUILT_INS,
  outputOf(report) {
    const output = GENERIC.outputOf(report);
    return output?.text === '(no output)' ? { ...output, text: '' } : output;
  },
  mayCompleteFailure: () => true,
  closesRefusedCallAs: 'failed',
  mergesEqualCalls: false,
  writesBesideEditor: true,
  tokenCounts: 'last-request',
};
