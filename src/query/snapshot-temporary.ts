/** Each system has its own temporary folder. */
const ANY_FOLDER = String.raw`(/private)?(/var)?/(tmp|folders/[\w+-]+/[\w+-]+/T)/`;
/** This is no `.` or `..`, which would lead elsewhere. */
const ANY_NAME = String.raw`\.?[\w-][\w.-]*`;
/** A random part may have as few as four characters, and may by chance look like a word. So only shorter words are surely chosen. */
const CHOSEN_STEM = /^[a-z]{1,3}(?:[.-][a-z]{1,3})*$/;

/** The pattern for the path of a file or folder directly in a temporary folder. Whatever may be generated may change. */
export function temporaryPath(path: string): string {
  const name = path.slice(path.lastIndexOf('/') + 1);
  // Our own workspaces are known by their name, wherever TMPDIR puts them.
  if (name.startsWith('agent-taps-')) return `(${ANY_FOLDER}|/.+/agent-taps-)${ANY_NAME}`;
  return ANY_FOLDER + temporaryName(name);
}

/** The pattern for the name of such a file or folder. */
export function temporaryName(name: string): string {
  const [, stem = '', extension] = /^(.+)\.([a-z]{1,4})$/.exec(name) ?? [];
  if (extension === undefined) return ANY_NAME;
  return `${CHOSEN_STEM.test(stem) ? stem.replaceAll('.', '\\.') : ANY_NAME}\\.${extension}`;
}
