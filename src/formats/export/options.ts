// This type is public, so it stays apart from the code that needs SQLite's.
import type { Secret } from '../../store/masking/secret.js';

export interface ExportOptions {
  /** Leaves out the other sessions, and their calls. */
  session?: string;
  /** False exports the frames as they are stored. */
  mask?: boolean;
  /** Texts to mask wherever they occur, such as a secret in free prose. */
  redact?: string[];
  /** Is told of each mask that the export makes. Equal secrets have equal masks. */
  onMask?: (masked: { kind: Secret['kind']; mask: string }) => void;
}
