import { ownIdentity } from '../os/process-identity.js';
import type { BackgroundIngest } from '../shim/background-ingest.js';
import { Recorder } from '../shim/recorder.js';
import { JOURNAL_FORMAT, type JournalHead } from '../store/journal-format.js';
import { maskUrl } from '../store/masking/command-lines.js';

type Naming = Pick<JournalHead, 'run' | 'name' | 'nameGuessed' | 'parent' | 'mask'>;

/** Opens the recorders of one HTTP server's connections. They share a worker, and a failure is reported once. */
export function httpRecorders(
  ingest: BackgroundIngest,
  url: URL,
  naming: Naming,
  onFailure: (error: unknown) => void,
): () => Recorder {
  const head = {
    ...naming,
    format: JOURNAL_FORMAT,
    protocol: 'mcp' as const,
    command: null,
    cwd: null,
    url: naming.mask ? maskUrl(url.href) : url.href,
    process: ownIdentity(),
  };
  let reported = false;
  return () => {
    const recorder = new Recorder(ingest, head, (error) => {
      if (!reported) onFailure(error);
      reported = true;
    });
    recorder.noteCredentials({ words: [url.href] });
    return recorder;
  };
}
