/** What is known of particular agents. Everything works without it; it only settles what the frames leave open. */
export interface AgentTraits {
  /** It always puts the server's name beside an MCP tool's, so a bare name is a built-in tool. */
  namesServer?: boolean;
  /** Finds the tool's name in a `toolCallId`. */
  nameInId?: RegExp;
  /** Its titles are a command line as it is, or a tool with all its arguments but these. */
  titleOmits?: RegExp;
  /** What the count at the end of a turn covers. `each-request` gives one for each model request, in `_meta.usage`. */
  tokenCounts?: 'turn' | 'last-request' | 'each-request';
}

const TRAITS: [agentName: RegExp, traits: AgentTraits][] = [
  [
    /^gemini-cli$/i,
    { nameInId: /^(.+)__/, titleOmits: /^(description|explanation|reason|thought)$/i, tokenCounts: 'turn' },
  ],
  [/^opencode$/i, { namesServer: true, tokenCounts: 'last-request' }],
  [/claude-agent-acp$/i, { namesServer: true, tokenCounts: 'turn' }],
  [/codex-acp$/i, { namesServer: true, tokenCounts: 'turn' }],
  [/^qwen-code$/i, { tokenCounts: 'each-request' }],
];

/** By the name that an agent gives itself in `initialize`. */
export function traitsOf(agentName: string | undefined): AgentTraits {
  return TRAITS.find(([pattern]) => pattern.test(agentName ?? ''))?.[1] ?? {};
}
