// What we know of particular programs. To teach the matcher another one, add it to a table here.

/** Programs whose arguments of several words are as a rule a message, or a text to search for. */
export const TAKE_PROSE = 'ag egrep fgrep gh git grep rg';

/** Programs that take data, but whose options may hold a line, as `tar -I` and `less +!` do. A phrase is seldom their data. */
export const HAVE_LINE_OPTIONS = 'less man more sort tar wget zip';

/** Programs that take code in a language of their own. */
export const INTERPRETER = /^(python|pypy|py|node|tsx|ts-node|perl|ruby|php|[gm]?awk)[\d.]*$/;

/** The assignment of a variable whose value other programs run, such as `PAGER` or `GIT_SSH_COMMAND`. */
export const COMMAND_VARIABLE = /^\w*(PAGER|EDITOR|VISUAL|BROWSER|ASKPASS|COMMAND|CMD|SSH|RSH|DIFF)=/i;

/** An option by which even a program that takes data runs a line, such as `--pre` of `rg`. */
export const COMMAND_OPTION = /^--(pre|pager|checkpoint-action=exec|[a-z-]*(command|program))(=|$)/;

/** Programs that change the files which their operands name, and those that change only the last. */
export const CHANGE_OPERANDS = 'mkdir mv rm rmdir tee touch truncate unlink';
export const CHANGE_LAST_OPERAND = 'cp install ln rsync';

/** The option by which a program is given the file to write. */
export const OUTPUT_OPTIONS = new Map(
  Object.entries({ curl: '-o --output', sort: '-o --output', wget: '-O --output-document', dd: 'of' }),
);

/** Subcommands that are followed by the names of things, whatever their program is. */
export const TAKE_NAMES = 'install uninstall reinstall upgrade remove search info list show';

/** Programs and subcommands that do the same to each operand, so that their order does not matter. */
export const TAKE_SETS = `add cat gradle gradlew head kill make mkdir mvn mvnw rm rmdir tail touch ${TAKE_NAMES}`;

/** Package managers that run a script with or without `run`. */
export const RUN_IS_OPTIONAL = 'pnpm yarn bun';

/** The subcommands that have several names. Commas separate the subcommands, and the usual name comes first. */
export const ALIASES = new Map(
  Object.entries({
    npm: `install i in add isntall, ci ic clean-install install-clean isntall-clean, install-test it,
      install-ci-test cit sit clean-install-test, uninstall un r rm remove unlink, update u up upgrade udpate, test t tst,
      run run-script rum urn, exec x, init create innit, link ln, rebuild rb, dedupe ddp, version verison, config c,
      view v info show, search s se find, ls list, ll la, explain why, explore, owner author, org ogr, dist-tag dist-tags,
      adduser add-user, docs home, bugs issues, help hlep`,
    pnpm: 'install i, install-test it, remove rm un uninstall, update up upgrade, test t tst, run run-script, link ln, list ls',
    bun: 'install i, add a, remove rm uninstall',
    cargo: 'build b, check c, doc d, run r, test t, remove rm',
  }).map(([program, lists]) => [program, lists.split(',').map((names) => names.trim().split(/\s+/))]),
);

/** Programs that take the start of a subcommand for the whole. */
export const TAKE_PREFIXES = 'npm gem composer hg';

/** Programs that install when they are given no subcommand. */
export const INSTALL_BY_DEFAULT = 'yarn bundle';

/** Starts of commands that mean the same. */
export const SYNONYMS = [
  ['npm test', 'npm run test'],
  ['npm start', 'npm run start'],
  ['npm stop', 'npm run stop'],
  ['npm restart', 'npm run restart'],
  ['npx', 'npm exec'],
  ['apt', 'apt-get'],
  ['source', '.'],
  ['docker compose', 'docker-compose'],
  ...['run', 'exec', 'stop', 'kill', 'rm'].map((verb) => [`docker ${verb}`, `docker container ${verb}`]),
  ...['push', 'pull'].map((verb) => [`docker ${verb}`, `docker image ${verb}`]),
  ['docker build', 'docker image build', 'docker buildx build'],
  ['docker rmi', 'docker image rm'],
].map((group) => group.map((start) => start.split(' ')));

/** Short options whose letter does not tell their long form. One that stands for several options has their letters. */
export const LONG_FORMS = new Map(
  Object.entries<Record<string, string>>({
    rm: { '-r': '--recursive', '-R': '--recursive' },
    cp: { '-r': '--recursive', '-R': '--recursive' },
    curl: { '-X': '--request', '-k': '--insecure', '-H': '--header' },
    'git branch': { '-D': '-df', '-M': '-mf', '-C': '-cf' },
    'pip install': { '-r': '--requirement', '-U': '--upgrade' },
    'git commit': { '-a': '--all', '-n': '--no-verify' },
    'git push': { '-f': '--force', '-n': '--dry-run', '-u': '--set-upstream' },
  }),
);

/** Programs that send a signal, and the signals whose numbers are the same on every system. */
export const SEND_SIGNALS = 'kill killall pkill';
export const SIGNALS = Object.entries({ 1: 'HUP', 2: 'INT', 3: 'QUIT', 6: 'ABRT', 9: 'KILL', 14: 'ALRM', 15: 'TERM' });

/** Programs that can give a file a second name. */
export const COPY_FILES = 'cp install ln mv';

/** Programs that are made to run an argument as a line, so there even text that we cannot read may be a command. */
export const TAKE_LINES =
  'adb at batch cmd concurrently hyperfine iex invoke-expression nix-shell nodemon parallel powershell pwsh screen script sg ssh tmux vagrant watchexec wsl';

/** The options of `ssh` that take a value. */
export const SSH_VALUED = '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w';

export interface Subcommands {
  /** Options before the subcommand that take a value. */
  valued: string;
  /** Options that take no value. An option in neither list is read both ways. */
  flags: string;
  /** The arguments, from the subcommand on, that may end in a command to run. All others are data. */
  mayRun?: RegExp;
  /** A subcommand that does the work of the program of that name, and takes its arguments. */
  imitates?: string;
  /** The program's subcommands have subcommands, and the same options may stand before those. */
  hasGroups?: boolean;
}

const DOCKER: Subcommands = {
  valued: '-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey',
  flags: '-D --debug --tls --tlsverify',
  mayRun: /^((container|compose) (.* )?)?(exec|run) /,
};
const COMPOSE: Subcommands = {
  valued: '-f --file -p --project-name --profile --env-file --project-directory --progress --ansi',
  flags: '--compatibility --verbose',
  mayRun: DOCKER.mayRun,
};
const NPM: Subcommands = {
  valued: '-C --prefix -w --workspace --registry --loglevel --cache --userconfig',
  flags: '-g --global -s --silent -q --quiet --verbose -y --yes -ws --workspaces --if-present --offline',
};
const PIP: Subcommands = { valued: '--python --proxy --cache-dir --log', flags: '-q --quiet -v --no-cache-dir' };
/** Given a name that is not one of their own subcommands, these package managers run the program of that name. */
export const UNLESS_BUILT_IN = /^(?!(add|i|info|install|list|ls|remove|rm|test|up|update|upgrade|why)( |$))/;

export const SUBCOMMANDS = new Map<string, Subcommands>(
  Object.entries({
    git: {
      valued: '-C -c --git-dir --work-tree --namespace --config-env --attr-source',
      flags:
        '-p --paginate -P --no-pager --bare --no-optional-locks --no-replace-objects --literal-pathspecs --no-advice',
      mayRun:
        /^(submodule (\S+ )?foreach |bisect run |for-each-repo |filter-branch |(rebase|difftool) (.* )?(-[a-z]*x|--ex))/,
    },
    npm: { ...NPM, mayRun: /^(explore|run\S* .* --) / },
    'npm run': NPM,
    pnpm: {
      valued: '-C --dir -F --filter --reporter',
      flags: '-r --recursive -w --workspace-root -g --global -s --silent --parallel',
      mayRun: UNLESS_BUILT_IN,
    },
    yarn: { valued: '--cwd', flags: '-s --silent --verbose --offline', mayRun: UNLESS_BUILT_IN },
    bun: { valued: '--cwd -F --filter', flags: '-b --bun --silent', mayRun: UNLESS_BUILT_IN },
    docker: DOCKER,
    podman: DOCKER,
    'docker compose': COMPOSE,
    'docker-compose': COMPOSE,
    kubectl: {
      valued: '-n --namespace --context --cluster --kubeconfig -s --server --user --token --as -v --request-timeout',
      flags: '-A --all-namespaces --insecure-skip-tls-verify',
      mayRun: /^(exec|run|debug) /,
    },
    helm: { valued: '-n --namespace --kube-context --kubeconfig', flags: '--debug' },
    aws: {
      valued: '--profile --region --output --endpoint-url --query',
      flags: '--debug --no-cli-pager',
      mayRun: /^(ecs execute-command|ssm) /,
      hasGroups: true,
    },
    gh: { valued: '-R --repo', flags: '', mayRun: /^((codespace|cs) ssh|alias set) /, hasGroups: true },
    cargo: {
      valued: '-C -Z --config --color',
      flags: '-q --quiet -v --verbose --locked --offline --frozen',
      mayRun: /^(watch|run) /,
    },
    go: { valued: '-C', flags: '', mayRun: /^run / },
    make: { valued: '-C --directory -f --file', flags: '-s --silent -k -B --no-print-directory' },
    uv: {
      valued: '--directory --project --cache-dir --config-file',
      flags: '-q --quiet -v --offline -n --no-cache',
      imitates: 'pip',
    },
    poetry: { valued: '-C --directory -P --project', flags: '-q --quiet -v -n --no-interaction' },
    pip: PIP,
    pip3: PIP,
    systemctl: { valued: '-H --host -M --machine', flags: '--user --system --now -q --quiet --no-pager' },
    apk: { valued: '-X --repository -p --root', flags: '-q --quiet -U --no-cache' },
    apt: { valued: '-o -c -t', flags: '-y --yes -q -qq' },
    'apt-get': { valued: '-o -c -t', flags: '-y --yes -q -qq' },
  }),
);

/** How one command runs another. The last two are guesses: at a program's arguments, and at its text. */
export type Manner =
  | 'in this shell'
  | 'as a child'
  | 'with a time limit'
  | 'detached'
  | 'zero or more times'
  | 'later'
  | 'perhaps'
  | 'if it is no data';

/** A program that runs the command which follows its options. Each text is a list of options. */
export interface Wrapper {
  /** How the wrapper runs its command. The default is as a child. */
  how?: Manner;
  valued?: string;
  /** How many words stand between the options and the command. */
  skips?: number;
  /** The command follows a `--`, before which may stand any words. */
  needsDashes?: boolean;
  /** Options with which the program runs nothing. */
  inert?: string;
  /** Options whose value is a line for a shell. */
  line?: string;
  /** Options with which, given no command, the program starts a shell that reads standard input. */
  shell?: string;
  /** Options with which the program waits for the command, and those with which it does not. */
  waits?: string;
  detaches?: string;
  /** Options with which the program may give up before it runs the command. */
  mayGiveUp?: string;
  /** The exit code with which the program says that it failed itself. */
  failsWith?: number;
}

const NPX: Wrapper = { valued: '-p --package -w --workspace --prefix --registry --cache', line: '-c --call' };
const UV: Wrapper = {
  valued:
    '-w --with --with-editable --with-requirements --from -p --python --project --directory --package --extra ' +
    '--group --no-group --only-group --env-file --index',
};
const SU: Wrapper = { valued: '-s --shell -g --group -G -u --user', line: '-c --command', failsWith: 1 };

export const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    sudo: {
      valued: '-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r -t -T -U',
      inert: '-l --list -v --validate -e --edit -K -V',
      shell: '-s --shell -i --login',
      detaches: '-b --background',
      failsWith: 1,
    },
    doas: { valued: '-u -a', inert: '-C -L', shell: '-s', failsWith: 1 },
    su: SU,
    runuser: SU,
    env: { valued: '-u --unset -C --chdir -P -a --argv0', line: '-S --split-string', failsWith: 125 },
    timeout: { how: 'with a time limit', valued: '-s --signal -k --kill-after', skips: 1, failsWith: 125 },
    nice: { valued: '-n --adjustment', failsWith: 125 },
    ionice: { valued: '-c --class -n --classdata', inert: '-p --pid' },
    nohup: { failsWith: 125 },
    time: { valued: '-f --format -o --output' },
    command: { how: 'in this shell', inert: '-v -V' },
    builtin: { how: 'in this shell' },
    exec: { valued: '-a' },
    noglob: {},
    stdbuf: { valued: '-i --input -o --output -e --error', failsWith: 125 },
    setsid: { how: 'detached', waits: '-w --wait' },
    flock: {
      valued: '-w --wait --timeout -E --conflict-exit-code',
      skips: 1,
      line: '-c --command',
      mayGiveUp: '-n --nb --nonblock -w --wait --timeout',
    },
    watch: { how: 'detached', valued: '-n --interval -q --equexit' },
    busybox: {},
    xargs: {
      how: 'zero or more times',
      valued: '-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars -R -S',
    },
    'cross-env': {},
    npx: NPX,
    pnpx: NPX,
    bunx: NPX,
    'npm exec': NPX,
    'bun x': NPX,
    'pnpm exec': { line: '-c --shell-mode' },
    'pnpm dlx': { valued: '--package', line: '-c --shell-mode' },
    'yarn exec': {},
    'yarn dlx': NPX,
    uvx: UV,
    'uv run': UV,
    'uv tool run': UV,
    'go tool': { valued: '-modfile', inert: '-n' },
    'poetry run': {},
    'pipenv run': {},
    'pdm run': { valued: '-p --project --venv' },
    'pipx run': { valued: '--spec --python' },
    'conda run': { valued: '-n --name -p --prefix --cwd' },
    'bundle exec': {},
    'asdf exec': {},
    'pyenv exec': {},
    'rbenv exec': {},
    'direnv exec': { skips: 1 },
    'mise exec': { needsDashes: true },
    'mise x': { needsDashes: true },
  }),
);
