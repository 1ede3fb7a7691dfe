const LAUNCHER = /(?:^|[/\\])(?:node|nodejs|npx|npm|pnpm|pnpx|yarn|bun|bunx|env|cmd)(?:\.\w+)?$/i;
const MCP_TAP = /(?:^|[/\\])mcp-tap(?:\.(?:c?js|cmd|ps1|exe))?$/i;

/** Whether a command line starts `mcp-tap`, by itself or through a launcher. */
export function startsMcpTap([program = '', ...args]: string[]): boolean {
  return MCP_TAP.test(program) || (LAUNCHER.test(program) && args.some((word) => MCP_TAP.test(word)));
}
