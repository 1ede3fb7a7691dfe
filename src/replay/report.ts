/** How a replay speaks to the person who runs it. Its standard output belongs to the protocol. */
export interface Report {
  warn(message: string): void;
  /** The client asked for something that the recording does not hold. */
  miss(message: string): void;
}
