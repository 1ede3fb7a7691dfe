export interface ExportOptions {
  /** Leaves out other sessions, and calls that are not known to be this one's. That makes a connection incomplete. */
  session?: string;
  /** False keeps well-known token shapes in the text. */
  mask?: boolean;
}
