import { describe, expect, test } from 'vitest';
import { userShell } from '../support/docs.js';
import { onTerminal, run, start } from '../support/processes.js';
import { isInstalled } from '../support/programs.js';

const CASES = [
  ['taps sna', ['snapshot']],
  ['taps replay ', ['agent', 'client', 'server']],
  ['taps replay server --spe', ['--speed']],
  ['taps expect --tool a --args', ['--args', '--args-include']],
  ['taps calls --status c', ['cancelled']],
  ['taps import --no', ['--no-mask']],
  ['taps completion z', ['zsh']],
];
const expected = CASES.map(([, words]) => words);
const offersIn = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' ').sort());

describe('completion offers commands, flags and their values', () => {
  test('in bash', async () => {
    const script = `source <(taps completion bash)
      for line in "$@"; do
        read -ra COMP_WORDS <<< "$line"; [[ $line == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _taps; echo "\${COMPREPLY[*]}"
      done`;
    expect(offersIn(await run(['bash', '-c', script, '-', ...CASES.map(([line]) => line)], '', userShell()))).toEqual(
      expected,
    );
  });

  test.runIf(isInstalled('fish'))('in fish', async () => {
    const script = 'taps completion fish | source; for line in $argv; echo (complete -C $line | cut -f1); end';
    expect(offersIn(await run(['fish', '-c', script, '--', ...CASES.map(([line]) => line)], '', userShell()))).toEqual(
      expected,
    );
  });

  test.runIf(isInstalled('zsh'))('in zsh, at a press of Tab', async () => {
    const shell = start(onTerminal(['zsh', '-f']), userShell());
    shell.send('source <(taps completion zsh); taps() { echo "[$*]" }; echo $((6*7))ready\n');
    await shell.sees('42ready');
    shell.send('taps rep\tse\t--spe\t\n');
    expect(await shell.sees(']\r\n')).toContain('[replay server --speed]');
    await shell.finish('exit\n');
  });
});
