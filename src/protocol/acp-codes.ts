/** The error that answers a request which its sender has cancelled. */
export const REQUEST_CANCELLED = -32800;
