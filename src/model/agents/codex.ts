import { asObject, asString } from '../../text/json.js';
import { GENERIC } from './generic.js';
import { commandOn, DUMMY_KEY, type Preset, PURPOSE, type ToolUse, use } from './preset.js';
import type { Profile } from './profile.js';

const COLLABORATION = ['spawnAgent', 'sendInput', 'resumeAgent', 'wait', 'closeAgent'];
/** Codex's own tools for resources are reported as if they were the server's. */
const RESOURCE_TOOLS = ['list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource'];

/** A line of only such commands is reported as a read or a search, and the line itself is left out. */
const SUMMARISED = [
  'cat,bat,less,more,head,tail,sed,awk,nl,ls,eza,exa,tree,du,find,fd,grep,egrep,fgrep,rg,ag,ack,git grep,git ls-files',
  'cd,pwd,echo,printf,true,yes,wc,tr,cut,sort,uniq,tee,column',
].flatMap((programs) => programs.split(','));

/** Within its sandbox a command could write nothing. With this, Codex asks the client first. */
const UNSANDBOXED = { sandbox_permissions: 'require_escalated', justification: PURPOSE };

const PRESET: Preset = {
  name: 'codex',
  command: ['codex-acp'],
  install: 'npm install -g @agentclientprotocol/codex-acp',
  variables: /^(?:OPENAI|CODEX)_/,
  scripted: {
    // In its own default mode Codex asks the model for permission, and not the client.
    env: () => ({ SCRIPTED_KEY: DUMMY_KEY, NO_BROWSER: '1', INITIAL_AGENT_MODE: 'read-only' }),
    files: (url) => ({
      '.codex/config.toml': [
        // A model that Codex does not know gets its tools directly.
        'model = "scripted"',
        'model_provider = "scripted"',
        'check_for_update_on_startup = false',
        'cli_auth_credentials_store = "file"',
        'mcp_oauth_credentials_store = "file"',
        'analytics.enabled = false',
        'feedback.enabled = false',
        // Codex would fetch its catalogues of plugins and apps.
        'features.plugins = false',
        'features.apps = false',
        `model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }`,
      ].join('\n'),
    }),
    needsFolder: true,
    shell: (cmd) => execute(cmd, UNSANDBOXED),
    read: (path) => execute(commandOn('cat', path)),
    write: (path, content) => patch([`*** Add File: ${path}`, ...marked('+', content)]),
    edit({ path, old, replacement, content = '' }) {
      // A patch replaces whole lines.
      const at = content.indexOf(old);
      const before = at === -1 ? '' : content.slice(0, at).replace(/^.*\n/s, '');
      const after = at === -1 ? '' : (content.slice(at + old.length).split('\n', 1)[0] ?? '');
      const lines = (sign: string, text: string): string[] => marked(sign, before + text + after);
      return patch([`*** Update File: ${path}`, '@@', ...lines('-', old), ...lines('+', replacement)]);
    },
    delegate: (message) => ({
      ...use('spawn_agent', { message }),
      followUp(told) {
        const id = /"agent_id":\s*"([^"]+)"/.exec(told)?.[1];
        return id === undefined ? undefined : use('wait_agent', { targets: [id], timeout_ms: 3_600_000 });
      },
    }),
  },
};

/** Codex answers after a while with the id of a command that still runs, and the model then has to wait for it. */
function execute(cmd: string, more?: object): ToolUse {
  const followUp = (told: string): ToolUse | undefined => {
    const id = /^Process running with session ID (\d+)$/m.exec(told.split('\nOutput:', 1)[0] ?? '')?.[1];
    return id === undefined ? undefined : { ...use('write_stdin', { session_id: Number(id), chars: '' }), followUp };
  };
  return { ...use('exec_command', { cmd, login: false, yield_time_ms: 30_000, ...more }), followUp };
}

/** Codex takes this command for its own tool of that name, and starts no shell. */
function patch(lines: string[]): ToolUse {
  return execute(["apply_patch <<'EOF'", '*** Begin Patch', ...lines, '*** End Patch', 'EOF'].join('\n'));
}

function marked(sign: string, text: string): string[] {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  return lines.map((line) => sign + line);
}

export const CODEX: Profile = {
  ...GENERIC,
  recognises: (name) => /codex-acp$/i.test(name),
  toolOf({ entry: { rawInput, toolKind }, names, titles: [title = ''], terminalIds }) {
    const { server, tool, senderThreadId, command } = asObject(rawInput);
    if (names[0] === 'exec_command') return { builtIn: names[0] };
    if (typeof server === 'string' && typeof tool === 'string')
      return RESOURCE_TOOLS.includes(tool) ? { builtIn: tool } : { mcp: tool, server };
    // A request for permission, and a subagent's report, have no name.
    if (toolKind === 'execute' && (command !== undefined || terminalIds.size > 0)) return { builtIn: 'exec_command' };
    if (senderThreadId !== undefined && COLLABORATION.includes(title)) return { builtIn: title };
    return toolKind === 'edit' ? { builtIn: 'apply_patch' } : undefined;
  },
  builtIns: { shell: ['exec_command'], write: ['apply_patch'], search: RESOURCE_TOOLS, delegate: COLLABORATION },
  commandOf: (report) =>
    GENERIC.commandOf(report) ??
    (['read', 'search'].includes(report.entry.toolKind) ? { line: SUMMARISED, source: 'guess' } : undefined),
  // Any answer completes a question about a plan, or one from a server. With `execute`, it is about some other call.
  closesRefusedCallAs({ entry: { toolKind, rawInput } }) {
    if (asObject(rawInput).serverName !== undefined) return toolKind === 'execute' ? undefined : 'completed';
    return toolKind === 'switch_mode' ? 'completed' : 'failed';
  },
  mergesEqualCalls: false,
  marksDeletions: true,
  isFromSubagent(meta) {
    const turn = asObject(meta['x-codex-turn-metadata']);
    return asString(turn.thread_id) === undefined ? undefined : typeof turn.parent_thread_id === 'string';
  },
  tokenCounts: 'turn',
  countsSubagentTokens: true,
  preset: PRESET,
};
