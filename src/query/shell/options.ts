// Reads the options at the start of a program's arguments.
import { ERREXIT, NOUNSET, PIPEFAIL, type Settings } from './flow.js';
import { edit, literal, type Word } from './words.js';

/** The tables list names in one string, with spaces between them. */
export const isListed = (name: string, list = ''): boolean => /^\S+$/.test(name) && ` ${list} `.includes(` ${name} `);

/** Reads as getopt does, so `-Eu root`, `-uroot` and `--user=root` all work. `valued` lists those with a value. */
export function readOptions(args: Word[], valued?: string): { options: Map<string, Word>; operands: Word[] } {
  const options = new Map<string, Word>();
  let index = 0;
  for (let word = args[0]; word?.shape.startsWith('-'); word = args[index]) {
    index++;
    if (word.shape === '--') break;
    const isLong = word.shape.startsWith('--');
    const names = isLong ? word.shape.split('=', 1) : word.shape.slice(1).split('');
    for (const [position, part] of names.entries()) {
      const name = isLong ? part : `-${part}`;
      const attached = edit(word, (text) => text.slice(isLong ? name.length + 1 : position + 2));
      const takesValue = isListed(name, valued);
      options.set(name, takesValue && attached.shape === '' ? (args[index++] ?? literal('')) : attached);
      if (takesValue) break;
    }
  }
  return { options, operands: args.slice(index) };
}

const SETTING_BITS = new Map([
  ['e', ERREXIT],
  ['errexit', ERREXIT],
  ['u', NOUNSET],
  ['nounset', NOUNSET],
  ['pipefail', PIPEFAIL],
]);

/** Reads the options of a shell or of `set`, which `+` turns off. `names` has the letters and the long names. */
export function readShellOptions(args: Word[], { mayBeOn, areOn }: Settings) {
  const names = new Set<string>();
  let index = 0;
  for (let word = args[0]; word && /^[-+]/.test(word.shape); word = args[index]) {
    index++;
    if (word.shape === '--' || word.shape === '-') break;
    if (isListed(word.shape, '--rcfile --init-file')) index++;
    for (const part of word.shape.startsWith('--') ? [word.shape] : word.shape.slice(1)) {
      const name = part === 'o' || part === 'O' ? (args[index++]?.shape ?? '') : part;
      const bit = SETTING_BITS.get(name) ?? 0;
      const isOn = word.shape.startsWith('-');
      if (isOn) names.add(name);
      mayBeOn = isOn ? mayBeOn | bit : mayBeOn & ~bit;
      areOn = isOn ? areOn | bit : areOn & ~bit;
    }
  }
  const runsNothing = names.has('n') || names.has('noexec');
  return { names, runsNothing, settings: { mayBeOn, areOn }, operands: args.slice(index) };
}
