import { asArray, asObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { defineCommand, usageError } from '../command.js';
import { COMMANDS, loadCommand } from '../command-table.js';
import { write } from '../output.js';

interface Completable {
  name: string;
  summary: string;
  /** A flag with no `values` takes none; with an empty list, any word or file. */
  flags: { name: string; describe: string; values: string[] | undefined }[];
}

const SCRIPTS: Record<string, (commands: Completable[]) => string> = {
  bash: bashScript,
  zsh: (commands) =>
    `autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n${bashScript(commands)}`,
  fish: fishScript,
};

export const command = defineCommand({
  flags: {},
  positionals: { shell: Object.keys(SCRIPTS).join(', ') },
  examples: ['source <(taps completion bash)', 'taps completion fish > ~/.config/fish/completions/taps.fish'],
  async run({ shell = '' }) {
    const script = Object.hasOwn(SCRIPTS, shell) ? SCRIPTS[shell] : undefined;
    if (!script)
      throw usageError(`The shells are ${Object.keys(SCRIPTS).join(', ')}; not ${excerpt(shell)}.`, 'completion');
    await write(script(await completables()));
  },
});

/** The script holds all words itself, so that a press of Tab starts no process. */
function completables(): Promise<Completable[]> {
  return Promise.all(
    COMMANDS.map(async (entry) => {
      const flags = Object.entries((await loadCommand(entry)).flags).map(([name, flag]) => ({
        name: flag.default === true ? `no-${name}` : name,
        describe: flag.describe ?? '',
        values: flag.type === 'boolean' ? undefined : asArray(asObject(flag).values).map(String),
      }));
      return { ...entry, flags: [...flags, { name: 'help', describe: 'Show help', values: undefined }] };
    }),
  );
}

function bashScript(commands: Completable[]): string {
  const firstWords = [...new Set(commands.map(({ name }) => name.split(' ')[0]))];
  const secondWords = (first: string | undefined): string[] =>
    commands.flatMap(({ name }) => (name.startsWith(`${first} `) ? name.split(' ').slice(1) : []));
  const families = firstWords.filter((word) => secondWords(word).length > 0);
  const cases = commands.map(({ name, flags }) => {
    const choices = flags
      .filter(({ values }) => values?.length)
      .map((flag) => `        --${flag.name}) offer='${flag.values?.join(' ')}' ;;\n`);
    const names = flags.map((flag) => `--${flag.name}`).join(' ');
    return `    *:'${name} '*)\n      case $previous in\n${choices.join('')}        *) [[ $current == -* ]] && offer='${names}' ;;\n      esac ;;`;
  });
  return `_taps() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} offer=
  case "$COMP_CWORD:\${COMP_WORDS[1]} \${COMP_WORDS[2]} " in
    1:*) offer='${firstWords.join(' ')}' ;;
${families.map((word) => `    '2:${word} '*) offer='${secondWords(word).join(' ')}' ;;`).join('\n')}
    '2:completion '*) offer='${Object.keys(SCRIPTS).join(' ')}' ;;
${cases.join('\n')}
  esac
  COMPREPLY=($(compgen -W "$offer" -- "$current"))
}
complete -o default -F _taps taps
`;
}

function fishScript(commands: Completable[]): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = commands.flatMap(({ name, summary, flags }) => {
    const [first, second] = name.split(' ');
    return [
      `complete -c taps -f -n '__taps_at' -a ${first}${second ? '' : ` -d ${quote(summary)}`}`,
      ...(second ? [`complete -c taps -f -n '__taps_at ${first}' -a ${second} -d ${quote(summary)}`] : []),
      ...flags.map(({ name: flag, describe, values }) => {
        const takes = values?.length ? ` -x -a ${quote(values.join(' '))}` : values && ' -r';
        return `complete -c taps -n '__taps_in ${name}' -l ${flag}${takes ?? ''} -d ${quote(describe)}`;
      }),
    ];
  });
  return `function __taps_at
  set -l words (commandline -opc)
  test "$words[2..]" = "$argv"
end
function __taps_in
  set -l words (commandline -opc)
  string match -q -- "$argv *" "$words[2..] "
end
complete -c taps -f -n '__taps_at completion' -a '${Object.keys(SCRIPTS).join(' ')}'
${lines.join('\n')}
`;
}
