import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

export const CLINE: Profile = {
  ...GENERIC,
  recognises: (name) => /^cline$/i.test(name),
  // A title is a tool's name, a colon, and the start of its input.
  toolOf({ titles: [title = ''] }) {
    const name = /^([\w.-]+)(?:: |$)/.exec(title)?.[1];
    if (name === undefined) return undefined;
    return name.includes('__') ? { mcp: name } : { builtIn: name };
  },
  builtIns: {
    shell: ['run_commands'],
    read: ['read_files'],
    write: ['editor', 'apply_patch'],
    search: ['search_codebase'],
    delegate: ['spawn_agent'],
    inert: ['fetch_web_content', 'ask_question', 'submit_and_exit'],
  },
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
};
