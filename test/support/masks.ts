import { MASK, replaceMasks } from '../../src/model/masks.js';
import { MaskKey } from '../../src/store/masking/key.js';
import { RunSecrets } from '../../src/store/masking/outgoing.js';

/** Without fingerprints, which differ from one database to the next. */
export const plainMasks = (text) => replaceMasks(text, () => MASK);

/** One line, as an export of only that line would have it. */
export function maskOutgoing(line) {
  const secrets = new RunSecrets(new MaskKey());
  secrets.add({ number: 1, connection: '1', from: 'client', line });
  return plainMasks(secrets.masker.line(line));
}

/** In a case, each secret stands between « and ». */
export const withSecrets = (text) => text.replace(/[«»]/g, '');
export const withMasks = (text) => text.replace(/«.*?»/gs, MASK);
