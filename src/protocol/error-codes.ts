/** The error codes of JSON-RPC, and those that ACP adds. */
export const ERROR = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** Answers a request that its sender has cancelled. */
  cancelled: -32800,
  authRequired: -32000,
} as const;
