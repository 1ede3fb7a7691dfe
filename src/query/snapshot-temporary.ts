/** Each system has its own temporary folder. */
const ANY_FOLDER = String.raw`(/private)?(/var)?/(tmp|folders/[\w+]+/[\w+]+/T)/`;
const ANY_WORDS = String.raw`[\w-]+`;
/** A person writes words, in any common case and with at most a digit after them, and short forms such as `m4a`. */
const WRITTEN = /^(?:(?:[A-Za-z][a-z]*(?:[A-Z][a-z]{3,})*|[A-Z]+)\d?|(?=.*[A-Za-z]).{1,3})$/;
/** mkdtemp adds six characters, which may look like a word by chance. Python adds eight to `tmp`. */
const RANDOM_LETTERS = /^(?:(?=.*[A-Z]).{6}|tmp.{6,})$/;

/** The pattern for the path of a file or folder directly in a temporary folder. Only what looks generated may change. */
export function temporaryPath(path: string): string {
  const name = path.slice(path.lastIndexOf('/') + 1);
  // Our own workspaces are known by their name, wherever TMPDIR puts them.
  if (name.startsWith('agent-taps-')) return `(${ANY_FOLDER}|/.+/)agent-taps-${ANY_WORDS}`;
  if (name.startsWith('pytest-of-')) return String.raw`${ANY_FOLDER}pytest-of-[\w.-]+`;
  return ANY_FOLDER + name.split('.').map(withOpenWords).join(String.raw`\.`);
}

/** Leaves open all from the first generated word to the last, since an id may have dashes of its own. */
function withOpenWords(part: string, place: number): string {
  const words = [...part.matchAll(/tmp\w{6,}|[A-Za-z\d]+/g)];
  const generated = words.filter(({ 0: word, index }) => {
    const mayBeSuffix = place > 0 || index > 0 || word.startsWith('tmp');
    return !WRITTEN.test(word) || (mayBeSuffix && RANDOM_LETTERS.test(word));
  });
  // A random id may have a dash or an underscore near its ends, and so a few letters that stand apart.
  const hasId = generated.some(([word]) => /\D/.test(word));
  const open = words.filter((match) => generated.includes(match) || (hasId && !isWholeWord(match)));
  const [first, last] = [open[0], open.at(-1)];
  if (!first || !last) return part;
  const start = first.index + (first[0].startsWith('tmp') ? 'tmp'.length : 0);
  return part.slice(0, start) + ANY_WORDS + part.slice(last.index + last[0].length);
}

/** A name's prefix may be short, as `in` is. */
function isWholeWord({ 0: word, index }: RegExpExecArray): boolean {
  return /^[A-Za-z][a-z]{2,}$/.test(word) || (index === 0 && /^[a-z]+$/.test(word));
}
