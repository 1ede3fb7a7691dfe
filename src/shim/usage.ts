import type { Protocol } from '../protocol/frame.js';

const LISTEN_HELP = [
  '  --listen HOST:PORT',
  '                where to take clients with --url (default: a free port of 127.0.0.1)',
];

const ACP_HELP = [
  '  --tap-mcp     put mcp-tap before each stdio server that the agent is given',
  '  --tap-http    the same for each http and sse server; the changed address can break an OAuth sign-in',
  "  --tap-files   record what changes in each session's folders during each turn",
  '  --url URL     stand before this agent, over HTTP or WebSocket, and print the address to use',
  ...LISTEN_HELP,
  '  --stdio       be a stdio agent that speaks to --url or TAPS_URL; headers come from TAPS_HEADER_1, _2, …',
];

const MCP_HELP = [
  '  --url URL     stand before this HTTP server, in place of running a command, and print the address to use',
  ...LISTEN_HELP,
  '  --stdio       be a stdio server that speaks to --url or TAPS_URL; headers come from TAPS_HEADER_1, _2, …',
  '  --transport http|sse',
  '                with --stdio, speak only Streamable HTTP or only SSE (default: the first, then the second)',
  '  --sign-in     sign in to the server by OAuth, keep the tokens for --stdio with the same --name, and exit',
];

export function usage(protocol: Protocol): string {
  const acp = protocol === 'acp';
  const peer = acp ? 'agent' : 'server';
  return [
    `Usage: ${protocol}-tap [options] -- <${peer} command…>`,
    `       ${protocol}-tap [options] --url URL --stdio`,
    `       ${protocol}-tap [options] --url URL [--listen HOST:PORT]`,
    '',
    `Runs an ${protocol.toUpperCase()} ${peer}, passes its streams on unchanged, and records them.`,
    '',
    '  --db FILE     the database (default: TAPS_DB, else ~/.agent-taps/recordings.db)',
    '  --run NAME    add to this run (default: TAPS_RUN, else a new run)',
    `  --name NAME   what to call this ${peer} (default: taken from its command)`,
    '  --no-mask     store credentials as they are',
    ...(acp ? ACP_HELP : MCP_HELP),
    '',
    'Read the recording with `taps calls`, `taps frames` or `taps expect`.',
    '',
  ].join('\n');
}
