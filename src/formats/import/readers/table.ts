import { TapsError } from '../../../text/errors.js';
import type { Input } from '../input.js';
import type { ReadingJob } from '../stage.js';
import { withoutPasteMarks } from './text-log.js';

interface Format {
  title: string;
  /** The start of such a file matches all of these. Of several formats, the one whose first sign comes first wins. */
  signs: [RegExp, ...RegExp[]];
  /** The file's writer keeps adding to it, and does not say when a connection is over. */
  grows: boolean;
  load(): Promise<{ read(job: ReadingJob): Promise<void> }>;
}

export const FORMATS = {
  interchange: {
    title: 'an agent-taps export',
    signs: [/^[^\S\r\n]*\{(?=.*"type"\s{0,200}:\s{0,200}"recording")(?=.*"format")/m],
    grows: false,
    load: () => import('./interchange.js'),
  },
  database: {
    title: 'an agent-taps database',
    signs: [/^SQLite format 3\0/],
    grows: false,
    load: () => import('./database.js'),
  },
  jetbrains: {
    title: "a JetBrains IDE's acp-transport.log",
    signs: [/^[ \t]*\d{4}-\d\d-\d\d [\d:,]{12} \[ *\d+\] +\w+ - AcpTransport - (?:IN|OUT):/m],
    grows: true,
    load: () => import('./jetbrains.js'),
  },
  zed: {
    title: `Zed's "Copy All Messages"`,
    signs: [/^[ \t]*\[\s{0,200}\{/m, /"_direction"\s{0,200}:/],
    grows: true,
    load: () => import('./zed.js'),
  },
  'claude-desktop': {
    title: "Claude Desktop's mcp-server-NAME.log or mcp.log",
    signs: [
      /^[ \t]*\d{4}-\d\d-\d\dT[\d:.]{8,18}Z \[.{1,200}\] (?:Initializing server|Message from (?:client|server):)/m,
    ],
    grows: true,
    load: () => import('./claude-desktop.js'),
  },
  vscode: {
    title: "VS Code's output of an MCP server",
    signs: [
      /^[ \t]*\d{4}-\d\d-\d\d [\d:.]{12} \[\w+\] (?:Connection state: |Starting server from \S+ extension host|\[(?:editor -> server|server -> editor|(?:Client|Server) Says)\])/m,
    ],
    grows: true,
    load: () => import('./vscode.js'),
  },
  'acp-devtools': {
    title: 'an acp-devtools export',
    signs: [
      /^[ \t]*\{\s{0,200}"(?:version|exportedAt|tool|session|messages)"\s{0,200}:/m,
      /"exportedAt"\s{0,200}:\s{0,200}\d|"(?:editor-to-agent|agent-to-editor)"/,
    ],
    grows: true,
    load: () => import('./acp-devtools.js'),
  },
  mcpsnoop: {
    title: "a session file of mcpsnoop's",
    signs: [/^[ \t]*\{(?=.*"session_id")(?=.*"seq")(?=.*"direction")/m],
    grows: true,
    load: () => import('./mcpsnoop.js'),
  },
  'mcp-cassette': {
    title: 'a cassette of either tool named mcp-cassette',
    signs: [
      /^[ \t]*\{(?:(?=.*"cassetteVersion")|\s{0,200}"format_version"\s{0,200}:\s{0,200}\d+,\s{0,200}"recorded_at")/m,
    ],
    grows: true,
    load: () => import('./mcp-cassette.js'),
  },
  jsonrpc: {
    title: 'JSON-RPC messages of ACP or MCP, bare or within a wrapper',
    signs: [/"jsonrpc\\?"\s{0,200}:\s{0,200}\\?"2\.0/],
    grows: true,
    load: () => import('./jsonrpc/reader.js'),
  },
} satisfies Record<string, Format>;

export type ImportFormat = keyof typeof FORMATS;

export const IMPORT_FORMATS = Object.keys(FORMATS) as ImportFormat[];

/** The first bytes of zip and gzip, in hexadecimal. */
const ARCHIVE = /^(?:504b0304|1f8b)/;

/** One log may quote another, so the earliest sign decides. Nearly every log has that of `jsonrpc`, so it comes last. */
export function detectFormat(input: Input): ImportFormat {
  if (input.head.length === 0 && input.hasJournal) return 'database';
  const text = withoutPasteMarks(input.headText);
  // An exported page holds frames, and would be taken for a broken log.
  if (/^<!doctype html>/i.test(text))
    throw new TapsError(
      'NOT_A_RECORDING',
      `${input.name} is a web page: open it in a browser. To read a run with taps, export it as an .ndjson file.`,
    );
  const found = IMPORT_FORMATS.flatMap((format) => {
    const places = FORMATS[format].signs.map((sign) => text.search(sign));
    return places.includes(-1) ? [] : { format, place: format === 'jsonrpc' ? text.length : (places[0] ?? 0) };
  });
  const [first] = found.toSorted((one, other) => one.place - other.place);
  if (first) return first.format;

  let problem = 'is in no format that we know';
  if (text.trim() === '') problem = 'is empty';
  else if (ARCHIVE.test(input.head.toString('hex', 0, 4))) problem = 'is an archive: unpack it, and import the log';
  const known = IMPORT_FORMATS.map((format) => `\n  ${format.padEnd(16)}${FORMATS[format].title}`).join('');
  throw new TapsError('NOT_A_RECORDING', `${input.name} ${problem}. The formats are:${known}`);
}
