// This type is public, so it stays apart from the code that needs SQLite's.
import * as z from 'zod/mini';
import { FLAG, FUNCTION, NAME, type Options } from '../../query/options.js';
import type { Secret } from '../../store/masking/secret.js';

export const EXPORT_OPTIONS = {
  /** Leaves out the other sessions, and their calls. */
  session: NAME,
  /** If this is false, the frames are exported as they are stored. */
  mask: FLAG,
  /** Texts to mask wherever they occur, such as a secret in free prose. */
  redact: z.array(NAME, 'must be a list of texts, none of them empty'),
  /** Is told of each mask that the export makes. Equal secrets have equal masks. */
  onMask: FUNCTION as z.ZodMiniType<(masked: { kind: Secret['kind']; mask: string }) => void>,
};

export interface ExportOptions extends Options<typeof EXPORT_OPTIONS> {}
