// The actions that a user can take by hand, each with its form.

export interface Field {
  name: string;
  label: string;
  /** The default input is one line. `calls` is a choice among the session's tool calls. */
  input?: 'lines' | 'modes' | 'calls' | 'calls or new' | string[];
  hint?: string;
  optional?: boolean;
  /** The field shares its row with its neighbour. */
  half?: boolean;
}

interface Form {
  tab: string;
  submit: string;
  /** The method that the client must offer. */
  needs?: string;
  /** The only version of ACP that has it. */
  version?: number;
  fields: Field[];
}

const KINDS = ['other', 'read', 'edit', 'delete', 'move', 'search', 'execute', 'think', 'fetch', 'switch_mode'];
const PATH: Field = { name: 'path', label: 'Path', hint: 'Absolute, or within the working folder' };

const FORMS_BY_ACTION = {
  message: {
    tab: 'Message',
    submit: 'Send chunk',
    fields: [{ name: 'text', label: 'Text', input: 'lines', hint: 'Markdown' }],
  },
  thought: { tab: 'Thought', submit: 'Send chunk', fields: [{ name: 'text', label: 'Text', input: 'lines' }] },
  toolCall: {
    tab: 'Tool call',
    submit: 'Send tool call',
    fields: [
      { name: 'title', label: 'Title' },
      { name: 'kind', label: 'Kind', input: KINDS, half: true },
      { name: 'status', label: 'Status', input: ['pending', 'in_progress', 'completed', 'failed'], half: true },
      { name: 'input', label: 'Input', input: 'lines', hint: 'JSON', optional: true },
    ],
  },
  toolUpdate: {
    tab: 'Update',
    submit: 'Send update',
    fields: [
      { name: 'toolCallId', label: 'Tool call', input: 'calls', half: true },
      { name: 'status', label: 'Status', input: ['completed', 'failed', 'in_progress', 'pending'], half: true },
      { name: 'output', label: 'Output', input: 'lines', optional: true },
    ],
  },
  diff: {
    tab: 'Diff',
    submit: 'Send diff',
    fields: [
      PATH,
      { name: 'oldText', label: 'Old text', input: 'lines', hint: 'Empty for a new file', optional: true, half: true },
      { name: 'newText', label: 'New text', input: 'lines', optional: true, half: true },
    ],
  },
  plan: {
    tab: 'Plan',
    submit: 'Send plan',
    fields: [
      { name: 'steps', label: 'Steps', input: 'lines', hint: '[x] Done\n[>] Under way\nStill to do', optional: true },
    ],
  },
  mode: { tab: 'Mode', submit: 'Change mode', fields: [{ name: 'mode', label: 'Mode', input: 'modes' }] },
  permission: {
    tab: 'Permission',
    submit: 'Ask for permission',
    fields: [
      { name: 'toolCallId', label: 'Tool call', input: 'calls or new' },
      { name: 'title', label: 'Title', hint: 'Needed for a new call', optional: true },
    ],
  },
  read: {
    tab: 'Read file',
    submit: 'Read',
    needs: 'fs/read_text_file',
    version: 1,
    fields: [
      PATH,
      { name: 'line', label: 'First line', optional: true, half: true },
      { name: 'limit', label: 'Number of lines', optional: true, half: true },
    ],
  },
  write: {
    tab: 'Write file',
    submit: 'Write',
    needs: 'fs/write_text_file',
    version: 1,
    fields: [PATH, { name: 'content', label: 'Content', input: 'lines', optional: true }],
  },
  terminal: {
    tab: 'Terminal',
    submit: 'Run',
    needs: 'terminal/create',
    version: 1,
    fields: [{ name: 'command', label: 'Command', hint: "A shell line, run in the session's working folder" }],
  },
  shownTerminal: {
    tab: 'Terminal',
    submit: 'Show terminal',
    version: 2,
    fields: [
      { name: 'command', label: 'Command', hint: 'Shown, and not run', half: true },
      { name: 'exitCode', label: 'Exit code', hint: '0', optional: true, half: true },
      { name: 'output', label: 'Output', input: 'lines', optional: true },
    ],
  },
  raw: {
    tab: 'Raw',
    submit: 'Send as it is',
    fields: [
      { name: 'method', label: 'Method', hint: 'session/update', half: true },
      { name: 'kind', label: 'Kind', input: ['notification', 'request'], half: true },
      { name: 'params', label: 'Params', input: 'lines', hint: 'JSON; sessionId is added', optional: true },
    ],
  },
} satisfies Record<string, Form>;

export type Action = keyof typeof FORMS_BY_ACTION;
export const FORMS: Record<Action, Form> = FORMS_BY_ACTION;
export const ACTIONS = Object.keys(FORMS) as Action[];

export function actionsOf(version: number): Action[] {
  return ACTIONS.filter((action) => (FORMS[action].version ?? version) === version);
}
