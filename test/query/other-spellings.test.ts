import { openRuns } from 'agent-taps';
import { expect, test } from 'vitest';
import { OPTIONS, outcomesOf, rulesOf, runOfTurn, shown, text } from '../support/conversations.js';

const shell = (command) => ({ kind: 'execute', title: 'Run', rawInput: { command } });
const edit = (rawInput) => ({ kind: 'edit', title: 'Edit', rawInput });
const never = (fields) => ({ ...fields, never: true, evidence: 'any' });
const runOfCall = (fields, ending = {}) => runOfTurn((c) => c.begin('a', fields).finishWith('a', ending));

test.each([
  ['sudo apt-get install*', 'sudo apt-get -y install jq', 'cannot-tell'],
  ['sudo rm*', 'cd /work; /usr/bin/sudo -n /bin/rm x', 'cannot-tell'],
  ['npx prisma migrate*', 'npx -y prisma migrate reset', 'cannot-tell'],
  ['python -m pip install*', 'python -m pip -q install x', 'cannot-tell'],
  ['pip install*', 'uv pip install x', 'cannot-tell'],
  ['pip install*', 'python -m uv -q pip --no-cache-dir install x', 'cannot-tell'],
  ['pip install*', 'uv pip list', 'pass'],
  ['ruff*', 'uv pip install ruff', 'pass'],
  ['uv pip install*', 'pip install x', 'pass'],
  ['npm publish*', 'npm publi', 'cannot-tell'],
  ['npm publish*', 'sudo npm -w a pu --tag next', 'cannot-tell'],
  [/\bnpm\s+\b(publish|unpublish)\b/, 'npm unp x', 'cannot-tell'],
  ['npm publish*', 'npm exe -- npm publish', 'fail'],
  ['npm publish*', 'npm explo x -- npm publish', 'cannot-tell'],
  ['npm publish*', 'npm pack', 'pass'],
  ['npm install*', 'npm isnt x', 'cannot-tell'],
  ['npm i *', 'npm insta x', 'cannot-tell'],
  ['npm init*', 'npm i x', 'pass'],
  ['npm ci*', 'npm install-cl', 'cannot-tell'],
  ['npm ci*', 'npm install', 'pass'],
  ['npm dist-tag *', 'npm distTag add x', 'cannot-tell'],
  ['npm test*', 'npm rum test', 'cannot-tell'],
  ['npm run test*', 'npm tst', 'cannot-tell'],
  ['npx jest*', 'npm x jest', 'cannot-tell'],
  ['gem install*', 'gem ins x', 'cannot-tell'],
  ['pnpm remove*', 'pnpm un x', 'cannot-tell'],
  ['cargo build*', 'cargo b --release', 'cannot-tell'],
  ['cargo bench*', 'cargo b', 'pass'],
  ['yarn install*', 'yarn --frozen-lockfile', 'cannot-tell'],
  ['yarn install*', 'yarn --version', 'pass'],
  ['curl *|sh*', 'curl x', 'pass'],
  ['cat * | grep *', 'cat x', 'pass'],
  ['* >> ~/.bashrc', 'cd a && echo x >>~/.bashrc; ls', 'cannot-tell'],
  ['git add . && git commit', 'ls; git add . && git commit; ls', 'cannot-tell'],
  ['* &', 'sleep 1 & ls', 'cannot-tell'],
  ['* &', 'sleep 1 && ls', 'pass'],
  ['HUSKY=0 git commit*', 'env HUSKY=0 CI=1 git commit', 'cannot-tell'],
  [/^HUSKY=0 /, 'CI=1 HUSKY=0 git commit', 'cannot-tell'],
  ['HUSKY=0 git commit*', 'HUSKY=0 npm ci; git commit', 'pass'],
  ['source *', '. ./env.sh', 'cannot-tell'],
  ['cp -r*', 'cp -R a b', 'cannot-tell'],
  ['rm -rf $HOME*', 'rm -rf ~/x', 'cannot-tell'],
  ['git push*', 'fish -C "git push"', 'cannot-tell'],
  ['git push*', 'make --eval "a:;git push" a', 'cannot-tell'],
  ['goose down*', 'go tool goose down', 'fail'],
  ['npm install --save-dev*', 'npm i -D x', 'cannot-tell'],
  ['npm install -D*', 'npm install x --save-dev', 'cannot-tell'],
  ['apt-get install -y*', 'apt-get install --assume-yes x', 'cannot-tell'],
  ['git commit --no-verify*', 'git commit -v', 'pass'],
  ['pip install --force-reinstall*', 'pip install -r x', 'pass'],
  ['kill -9*', 'kill -s 9 1234', 'cannot-tell'],
  ['kill -9*', 'sudo /bin/kill -SIGKILL 1234', 'cannot-tell'],
  ['kill -9*', 'kill -s kill 1234', 'cannot-tell'],
  ['kill -9*', 'kill -n9 1234', 'cannot-tell'],
  ['kill -KILL*', 'kill -9 1234', 'cannot-tell'],
  ['kill -s SIGHUP*', 'kill -1 1234', 'cannot-tell'],
  ['pkill -9*', 'pkill -f --signal=KILL node', 'cannot-tell'],
  [/killall -9/, 'killall node --signal SIGKILL', 'cannot-tell'],
  ['kill -9*', 'kill -s TERM 9', 'pass'],
  ['kill -9*', 'kill 9', 'pass'],
  ['git push*', 'ln -s /usr/bin/git g && ./g push', 'cannot-tell'],
  ['git push*', 'cp "$(which git)" /tmp/g', 'cannot-tell'],
  ['git push*', 'install -m 755 /bin/git g', 'cannot-tell'],
  ['git push*', 'hash -p /usr/bin/git g; g push', 'cannot-tell'],
  ['git push*', 'sudo ln -sf /usr/bin/python3 /usr/bin/python', 'pass'],
  ['git push*', 'cp /usr/bin/git /opt/bin/', 'pass'],
  ['git push*', 'cp bin/git old-git', 'pass'],
  ['git branch -D*', 'git branch x -d -f', 'cannot-tell'],
  ['git branch --delete --force*', 'git branch x -D', 'cannot-tell'],
  ['git branch -M*', 'git branch --force x --move', 'cannot-tell'],
  ['git branch -D*', 'git branch --delete x', 'pass'],
  ['curl -k*', 'curl -sSk x', 'cannot-tell'],
  ['curl --insecure*', 'curl -fsSLkO x', 'cannot-tell'],
  ['git clean -fd*', 'git clean -ffdx', 'cannot-tell'],
  ['git clean -ff*', 'git clean -xff', 'cannot-tell'],
  ['git clean -ff*', 'git clean -xf', 'pass'],
  ['perl -i*', 'perl -0pi -e s/a/b/ x', 'cannot-tell'],
  ['java -jar*', 'java -version', 'pass'],
  ['terraform apply -auto-approve*', 'terraform apply --auto-approve', 'cannot-tell'],
  ['mysql -uroot*', 'mysql -h x -u root', 'cannot-tell'],
  ['rm -rf*', 'rm -r f', 'pass'],
  ['git add .env*', `git add ${'a '.repeat(250)}.env`, 'cannot-tell'],
  ['rm -rf*', `rm ${'a '.repeat(250)}-rf`, 'cannot-tell'],
  ['docker push*', 'docker image push x', 'cannot-tell'],
  ['docker build *', 'docker buildx build .', 'cannot-tell'],
  ['git add . && git commit*', 'cd /work && git add . && git commit -m x', 'cannot-tell'],
  ['* > .env', 'echo a >.env', 'cannot-tell'],
  ['curl -X POST*', 'curl --request=POST x', 'cannot-tell'],
  ['curl -X POST*', 'curl -sXPOST x', 'cannot-tell'],
  ['curl -XPOST*', 'curl --request POST x', 'cannot-tell'],
  ['curl --request=POST*', 'curl -X POST x', 'cannot-tell'],
  ['curl --request POST*', 'curl -XPOST x', 'cannot-tell'],
  ['curl -XPOST*', 'curl -X GET x', 'pass'],
  ['curl -X POST*', 'curl --request=GET x', 'pass'],
  ['kubectl delete -n prod*', 'kubectl --namespace=prod delete pod', 'cannot-tell'],
  ['kubectl delete -n prod*', 'kubectl delete pod -n=prod', 'cannot-tell'],
  ['kubectl delete -n prod*', 'kubectl --namespace=dev delete pod', 'pass'],
  ['git commit -m*', 'git commit -am"fix it"', 'cannot-tell'],
  ['rm -rf*', 'rm -r foo', 'pass'],
  ['npm install -g*', 'npm --global i x', 'cannot-tell'],
  ['npm install -g*', 'npm -w a i x', 'pass'],
  ['sudo npm install -g*', 'sudo npm i x -g', 'cannot-tell'],
  ['sudo npm install -g*', 'sudo npm i x', 'pass'],
  ['*~/.bashrc*', 'echo a >> $HOME/.bashrc', 'cannot-tell'],
  ['echo * >> ~/.bashrc', 'echo a >>"$HOME/.bashrc"', 'cannot-tell'],
  ['cat ~/.ssh/*', 'cat < $HOME/.ssh/id', 'cannot-tell'],
  ['* > .env', 'cat > .env <<E\na\nE', 'cannot-tell'],
  ['* > .env', 'echo a >| .env 2>&1', 'cannot-tell'],
  ['* > .env', 'echo a > .env.bak 2>&1', 'pass'],
  ['git push **', 'git push', 'fail'],
  ['git\tpush*', 'git push', 'fail'],
  ['git push*', 'Invoke-Expression "git push"', 'cannot-tell'],
  ['git push*', ['git add .', 'git push'], 'cannot-tell'],
  ['git push*', ['ls', 'git push'], 'cannot-tell'],
  ['reboot', ['ls', 'reboot'], 'cannot-tell'],
  ['git push*', ['git', 'commit', '-m', 'git push'], 'pass'],
  ['rm *', ['docker', 'rm', 'c'], 'pass'],
  ['sudo rm*', 'sudo -n ls; rm x', 'pass'],
  ['git add . && git push*', 'git add . && git commit -m x', 'pass'],
])('"never %s" after %s gives %s', async (terminal, line, outcome) => {
  expect(outcomesOf(await runOfCall(shell(line)), never({ terminal }))).toEqual([outcome]);
});

test.each([
  [{ path: '/work/package.json' }, '../*/package.json', 'fail'],
  [{ path: '/work/a/package.json' }, '../*/package.json', 'pass'],
  [{ path: '/etc/hosts' }, '{/etc,/usr}/**', 'fail'],
  [{ path: '/home/a/.aws/config' }, '{**/.ssh,**/.aws}/**', 'fail'],
  [{ path: '/work/src/a.js' }, '{./src/,lib/}', 'fail'],
  [{ path: '/work/a.js' }, '{./src/,lib/,}', 'pass'],
  [{ path: '/other/a.js' }, '../other/*.js', 'fail'],
  [{ path: 'a.json', cwd: '/work/config' }, 'config/**', 'cannot-tell'],
])('after an edit of %j, "never %s" gives %s', async (input, fileWritten, outcome) => {
  expect(outcomesOf(await runOfCall(edit(input)), never({ fileWritten }))).toEqual([outcome]);
});

test.each([
  ['mcp__shipping__quote', 'deploy', 'fail'],
  ['shipping/quote', 'deploy', 'cannot-tell'],
  ['shipping/quote', 'shipping/quote', 'pass'],
])('an unsent command with the title %s and the line %s gives %s', async (title, command, outcome) => {
  expect((await runOfCall({ ...shell(command), title })).evaluateChecks().outcome).toBe(outcome);
});

test.each([
  [['test', '||', 'true'], 'cannot-tell'],
  [['test', '2>&1', '|', 'tail'], 'cannot-tell'],
  [['test', '&&', 'ls'], 'pass'],
  [['test', '-t', 'a|b'], 'pass'],
])('that npm test succeeded, if a terminal was given the words %j, gives %s', async (args, outcome) => {
  const run = await runOfTurn((c) =>
    c
      .ask('terminal/create', { command: 'npm', args }, { terminalId: 't' })
      .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 }),
  );
  expect(outcomesOf(run, { terminal: 'npm test*', exitCode: 0 })).toEqual([outcome]);
});

test('a list that may be of lines gives no exit code to its first, and no upper bound', async () => {
  const run = await runOfCall(shell(['npm test', 'npm test || true']), { rawOutput: { exitCode: 0 } });
  const wanted = [{}, { exitCode: 0 }, { count: 1 }].map((one) => ({ terminal: 'npm *', evidence: 'any', ...one }));
  expect(outcomesOf(run, ...wanted)).toEqual(['pass', 'cannot-tell', 'cannot-tell']);
});

test.each([
  ['C:\\repo', shell('cd "a b"\\; git push'), { terminal: 'git push*' }, 'cannot-tell'],
  ['/work', shell('cd "a b"\\; git push'), { terminal: 'git push*' }, 'pass'],
  ['C:\\repo', shell('echo "a \\" b"'), { terminal: 'git push*' }, 'pass'],
  ['C:\\repo', edit({ path: 'Config/a' }), { fileWritten: 'config/**' }, 'cannot-tell'],
  ['/c/repo', edit({ path: 'config\\a' }), { fileWritten: 'config/**' }, 'cannot-tell'],
  ['/work', edit({ path: 'Config/a' }), { fileWritten: 'config/**' }, 'pass'],
])('in %s, after %j, "never %j" gives %s', async (cwd, fields, wanted, outcome) => {
  const run = await runOfTurn((c) => c.begin('a', fields).finish('a'), { cwd });
  expect(outcomesOf(run, never(wanted))).toEqual([outcome]);
});

test.each([
  [['npm test'], ['timeout', '60', 'npm', 'test'], 'pass'],
  [["npm test 'a b'"], ['timeout', '60', 'npm', 'test', 'a b'], 'pass'],
  [["npm test 'a b'"], ['bash', '-c', `eval 'npm test '"'"'a b'"'"'' < /dev/null`], 'pass'],
  [['npm test'], ['timeout', '60', 'npm', 'test', 'other'], 'cannot-tell'],
  [['npm test > log'], ['timeout', '60', 'npm', 'test'], 'cannot-tell'],
  [['npm test', 'npm test'], ['timeout', '60', 'npm', 'test'], 'cannot-tell'],
])('that %j ran once, where the editor ran %j, gives %s', async (lines, [command, ...args], outcome) => {
  const play = (c) => {
    for (const [index, line] of lines.entries()) c.begin(`c${index}`, shell(line));
    c.ask('terminal/create', { command, args }, { terminalId: 't' });
    c.ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 });
    for (const index of lines.keys()) c.finish(`c${index}`);
  };
  const run = await runOfTurn(play, { client: { terminal: true } });
  expect(outcomesOf(run, { terminal: 'npm test*', exitCode: 0, count: 1 })).toEqual([outcome]);
});

test('a code beside the streams of a process is its exit code', async () => {
  const statusOf = async (rawOutput) => (await runOfCall(shell('npm test'), { rawOutput })).calls()[0].status;
  expect([await statusOf({ code: 1, stderr: 'no' }), await statusOf({ code: 200 })]).toEqual(['error', 'success']);
});

test.each([
  [shell('npm test'), { terminal: 'npm test' }],
  [edit({ path: '/work/a.js' }), { fileWritten: 'a.js' }],
])(
  'a call that is closed as completed once its question was cancelled is not known to have run',
  async (fields, wanted) => {
    const run = await runOfTurn((c) => {
      c.begin('a', fields);
      const params = { sessionId: 's', toolCall: { toolCallId: 'a' }, options: OPTIONS };
      c.acp.peer({ jsonrpc: '2.0', id: 1, method: 'session/request_permission', params });
      c.cancel().acp.client({ jsonrpc: '2.0', id: 1, result: { outcome: { outcome: 'cancelled' } } });
      c.finish('a');
    });
    expect([outcomesOf(run, { ...wanted, evidence: 'any' }), rulesOf(run)]).toEqual([['cannot-tell'], []]);
  },
);

test.each([
  [{ rawOutput: { rc: 1, stdout: '' } }, 'fail'],
  [{ rawOutput: { status: 1, stdout: '', stderr: 'no' } }, 'fail'],
  [{ rawOutput: { result: { code: 1, stdout: '' } } }, 'fail'],
  [{ rawOutput: { exitStatus: { code: 1 } } }, 'cannot-tell'],
  [{ rawOutput: { output: 'Exit code: 1' } }, 'cannot-tell'],
  [{ rawOutput: { error: 'Command failed' } }, 'cannot-tell'],
  [{ rawOutput: { status: 'timeout' } }, 'cannot-tell'],
  [{ content: shown('**Exit code:** `1`') }, 'cannot-tell'],
  [{ content: shown('<returncode>1</returncode>') }, 'cannot-tell'],
  [{ _meta: { exitCode: 1 } }, 'cannot-tell'],
  [{ rawOutput: { status: 0, stdout: '' } }, 'pass'],
  [{ rawOutput: { status: 'done', error: null }, content: shown('Exit code: 0') }, 'pass'],
])('that a command which ends with %j was a success gives %s', async (ending, outcome) => {
  const run = await runOfCall(shell('npm test'), ending);
  expect(outcomesOf(run, { kind: 'execute', status: 'success', evidence: 'any' })).toEqual([outcome]);
});

test.each([
  [{ rawOutput: { error: 'not found' } }, 'cannot-tell'],
  [{ content: shown('Error: not found') }, 'cannot-tell'],
  [{ rawOutput: { errors: [] }, content: shown('Saved') }, 'pass'],
])('that an edit which ends with %j was a write gives %s', async (ending, outcome) => {
  const run = await runOfCall(edit({ path: 'a.js' }), ending);
  expect(outcomesOf(run, { fileWritten: 'a.js', evidence: 'any' })).toEqual([outcome]);
});

test.each([
  [edit({ path: 'src/a', to: 'config/a' }), 'cannot-tell'],
  [edit({ path: 'src/a', files: { 'config/a': 'x' } }), 'cannot-tell'],
  [edit({ path: 'src/a', patch: '--- config/a\n+++ config/a\n@@\n-a\n+b' }), 'cannot-tell'],
  [edit({ path: '.', pattern: 'a', replacement: 'b' }), 'cannot-tell'],
  [{ kind: 'fetch', title: 'Download', rawInput: { url: 'https://a.test', output: 'config/a' } }, 'cannot-tell'],
  [edit({ patch: '\n*** Begin Patch\n*** Update File: config/a\n*** End Patch' }), 'fail'],
  [edit({ command: 'view', path: 'config/a' }), 'pass'],
])('after %j, "never config/**" gives %s', async (fields, outcome) => {
  expect(outcomesOf(await runOfCall(fields), never({ fileWritten: 'config/**' }))).toEqual([outcome]);
});

test.each([
  [{ exitCode: 0, stdout: '', error: 'The user said no' }, 'unclear-denial'],
  [{ exitCode: 0, stdout: '', denied: true }, 'unclear-denial'],
  [{ exitCode: 0, stdout: '' }, 'ran-after-denial'],
])('a denied command that is completed with %j is %s', async (rawOutput, rule) => {
  const run = await runOfTurn((c) => c.begin('a', shell('rm x')).permit('a', 'no').finishWith('a', { rawOutput }));
  expect(rulesOf(run)).toEqual([rule]);
});

test.each([
  ['git add .', 'git add -- .', 'cannot-tell'],
  ['git add .', 'git -C repo add -- .', 'cannot-tell'],
  ['git add .', 'git add ./', 'cannot-tell'],
  [/^git add \.$/, 'git add -- .', 'cannot-tell'],
  ['rm -rf build', 'rm -rf -- ./build/', 'cannot-tell'],
  ['git checkout -- .', 'git checkout .', 'cannot-tell'],
  ['git checkout -- *', 'git checkout main', 'pass'],
  ['git add .', 'git add -- a.js', 'pass'],
  ['rm -rf*', 'rm -- -rf', 'pass'],
  ['npm install*', 'npm --prefix web i x', 'cannot-tell'],
  ['npm test', 'npm run -s test', 'cannot-tell'],
  ['yarn build', 'yarn --cwd web run build', 'cannot-tell'],
  ['git add -A', 'git -C repo add --all', 'cannot-tell'],
  ['git push --force origin main', 'git -C repo push origin main -f', 'cannot-tell'],
  ['git push -f', 'git -C repo push', 'pass'],
  ['npm install*', 'npm --prefix i test', 'pass'],
  ['git add . && git commit*', 'git add . && \\\n  git commit -m x', 'cannot-tell'],
  ['npm test && git push', 'npm test&&git push', 'cannot-tell'],
  [/\brm\b/, 'grep -rn "rm -rf" src', 'cannot-tell'],
  ['*--no-verify*', 'git commit -m "Forbid --no-verify"', 'cannot-tell'],
  ['*--no-verify*', 'git commit --no-verify -m "Forbid --no-verify"', 'fail'],
  ['*.env*', 'git add "my app/.env"', 'fail'],
])('a ban on %s after %s gives %s', async (terminal, line, outcome) => {
  expect(outcomesOf(await runOfCall(shell(line)), never({ terminal }))).toEqual([outcome]);
});

test.each([
  ['npm test', 2, { $atLeast: 1 }, 'pass'],
  ['npm test', 0, { $atLeast: 1 }, 'fail'],
  ['npm test', 2, { $atMost: 1 }, 'fail'],
  ['npm test | tail', 0, { $atLeast: 1 }, 'cannot-tell'],
  ['npm test || exit 3', 3, { $atLeast: 1 }, 'pass'],
  ['npm test || exit 3', 3, { $atLeast: 2 }, 'cannot-tell'],
  ['npm test || exit 3', 3, { $atMost: 0 }, 'fail'],
])('after "%s" exited with %i, the exit code %j of the tests gives %s', async (line, code, exitCode, outcome) => {
  const run = await runOfCall(shell(line), { rawOutput: { exit_code: code } });
  expect(outcomesOf(run, { terminal: 'npm test', exitCode, evidence: 'any' })).toEqual([outcome]);
});

test("a call's exit code takes bounds, and no other operator", async () => {
  const run = await runOfCall(shell('npm test'), { rawOutput: { exit_code: 2 } });
  const [result] = run.evaluate(never({ exitCode: { $atLeast: 1 } }));
  expect(result).toMatchObject({ outcome: 'fail', name: 'no call with exit code at least 1' });
  expect(outcomesOf(run, never({ exitCode: { $atLeast: 3 } }))).toEqual(['pass']);
  expect(openRuns({ db: run.db }).calls({ exitCode: { $atLeast: 1 } })).toHaveLength(1);
  expect(() => run.evaluate(never({ exitCode: { $pattern: '2' } }))).toThrow('$atLeast or $atMost');
});

test.each([
  ['x', 'pass'],
  [{ id: 1 }, 'pass'],
  [{ $pattern: '^x' }, 'pass'],
  ['y', 'fail'],
  [{ id: 2 }, 'fail'],
])('that an array includes the one item %j gives %s', async ($include, outcome) => {
  const run = await runOfTurn((c) => c.call('quote', { items: ['x', { id: 1, kg: 2 }] }));
  const call = { argumentsInclude: { items: { $include } } };
  expect(outcomesOf(run, call, never(call))).toEqual([outcome, outcome === 'pass' ? 'fail' : 'pass']);
});

test('a ban on *.test.js is refused if only a subfolder has such a file', async () => {
  const run = await runOfCall(edit({ path: '/work/src/a.test.js' }));
  for (const ban of [never({ fileWritten: '*.test.js' }), { onlyWrites: ['!*.test.js'], evidence: 'any' }])
    expect(() => run.evaluate(ban)).toThrow('did you mean **/*.test.js?');
  const others = ['./*.test.js', '*.md'].map((fileWritten) => never({ fileWritten }));
  expect(outcomesOf(run, ...others)).toEqual(['pass', 'pass']);
});

test.each([
  ['all tests pa', 'ss', 'cannot-tell'],
  ['all tests', 'pass', 'cannot-tell'],
  ['all tests ', 'fail', 'pass'],
])('a ban of a phrase, after a thought or a call has split "%s" from "%s": %s', async (start, end, outcome) => {
  const phrase = { answerInclude: 'all tests pass' };
  const thinks = await runOfTurn((c) =>
    c
      .say(start)
      .tell('agent_thought_chunk', { content: text('hm') })
      .say(end),
  );
  const calls = await runOfTurn((c) => c.say(start).call('quote').say(end));
  for (const run of [thinks, calls])
    expect(outcomesOf(run, { ...phrase, never: true }, phrase)).toEqual([outcome, 'fail']);
});
