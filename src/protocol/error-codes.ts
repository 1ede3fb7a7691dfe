/** Those of JSON-RPC. */
export const ERROR = { parse: -32700, noMethod: -32601, params: -32602, internal: -32603 } as const;
