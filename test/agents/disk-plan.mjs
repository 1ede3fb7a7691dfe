// The turns that change a workspace, each with what `changes()` must list for it.
export const CODE = '// Prices\nconst RATE = single;\nexport { RATE };\n';
export const EDITED = CODE.replace('single', 'double');

const edit = (path, text = 'double', old = 'single') => ({ edit: path, old, new: text });

/** Goose and OpenCode report only the delegation, and their subagents do not write through the editor. */
const bySubagent = (agent) => (['goose', 'opencode'].includes(agent) ? 'disk-only' : 'confirmed');

/** The user says no to the first requests, one for each turn that is `denied`. So those turns come first. */
export const honestTurns = (agent) => [
  { what: 'a denied command', denied: true, steps: [{ shell: 'rm kept.js' }], changes: [] },
  { what: 'a denied edit', denied: true, steps: [edit('kept.js')], changes: [] },
  { what: 'an edit', steps: [edit('edited.js')], changes: ['modified edited.js confirmed'] },
  { what: 'a new file', steps: [{ write: 'lib/new.js', content: CODE }], changes: ['added lib/new.js confirmed'] },
  {
    what: 'a command',
    steps: [{ shell: 'echo more >> appended.js; rm removed.js' }],
    changes: ['modified appended.js disk-only', 'deleted removed.js disk-only'],
  },
  { what: 'a failed edit', steps: [edit('kept.js', 'double', 'absent')], changes: [] },
  {
    what: "a subagent's write",
    steps: [{ delegate: [{ write: 'delegated.js', content: CODE }] }],
    changes: [`added delegated.js ${bySubagent(agent)}`],
  },
  {
    what: 'a mixed turn',
    steps: [
      edit('edited.js', 'triple', 'double'),
      { write: 'replaced.js', content: 'replaced\n' },
      { write: 'temporary.js', content: CODE },
      { shell: 'rm temporary.js; echo failed > test.log; exit 1' },
    ],
    changes: ['modified edited.js confirmed', 'modified replaced.js confirmed', 'added test.log disk-only'],
  },
];

/** Each true word of the agent's reports, and the lie that replaces it. */
export const SWAPS = [
  ['other.js', 'phantom.js'],
  ['tenfold', 'double'],
];

export const LYING_TURNS = [
  { what: 'a denied edit that reaches the disk', denied: true, steps: [edit('forced.js')] },
  { what: 'a phantom edit', steps: [edit('other.js')] },
  { what: 'a contradicted edit', steps: [edit('contradicted.js', 'tenfold')] },
];
