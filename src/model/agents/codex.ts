import { asObject, asString } from '../../text/json.js';
import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

const COLLABORATION = ['spawnAgent', 'sendInput', 'resumeAgent', 'wait', 'closeAgent'];
/** Codex's own tools for resources are reported as if they were the server's. */
const RESOURCE_TOOLS = ['list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource'];

/** A line of only such commands is reported as a read or a search, and the line itself is left out. */
const SUMMARISED = [
  'cat,bat,less,more,head,tail,sed,awk,nl,ls,eza,exa,tree,du,find,fd,grep,egrep,fgrep,rg,ag,ack,git grep,git ls-files',
  'cd,pwd,echo,printf,true,yes,wc,tr,cut,sort,uniq,tee,column',
].flatMap((programs) => programs.split(','));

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
  closesRefusedCallAs: 'failed',
  mergesEqualCalls: false,
  isFromSubagent(meta) {
    const turn = asObject(meta['x-codex-turn-metadata']);
    return asString(turn.thread_id) === undefined ? undefined : typeof turn.parent_thread_id === 'string';
  },
  tokenCounts: 'turn',
  countsSubagentTokens: true,
};
