// How an agent is given a stdio server in its own config: each function adds one to the files of its home.
const merged = (files, path, more) => ({
  ...files,
  [path]: JSON.stringify({ ...JSON.parse(files[path] ?? '{}'), ...more }),
});

export const OWN_CONFIG = {
  gemini: (files, name, server) => merged(files, '.gemini/settings.json', { mcpServers: { [name]: server } }),
  claude: (files, name, server) => merged(files, '.claude.json', { mcpServers: { [name]: server } }),
  opencode: (files, name, { command, args }) =>
    merged(files, '.config/opencode/opencode.json', {
      mcp: { [name]: { type: 'local', command: [command, ...args] } },
    }),
  codex(files, name, { command, args }) {
    const entry = `mcp_servers.${name} = { command = ${JSON.stringify(command)}, args = ${JSON.stringify(args)} }`;
    return { '.codex/config.toml': `${files['.codex/config.toml']}\n${entry}` };
  },
};
