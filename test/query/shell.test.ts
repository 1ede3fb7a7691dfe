import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findCommands } from '../../src/query/shell/find-commands.js';
import { nameMatcher } from '../../src/query/value-matchers.js';
import { newFolder } from '../support/processes.js';

function find(command, wanted, exitCode) {
  const matcher = nameMatcher(wanted);
  const test = (text) => (matcher instanceof RegExp ? matcher.test(text) : matcher === text);
  return findCommands({ command, exitCode }, { test, source: wanted });
}

function verdict(command, wanted, exitCode) {
  const found = find(command, wanted, exitCode);
  if (found.length === 0) return 'ruled out';
  return found.some(({ doubt }) => doubt === undefined) ? 'certain' : 'possible';
}

// The lines of the tables are only parsed, never run. In them `%{` stands for the shell's dollar and brace.
const rows = (text) =>
  text
    .trim()
    .split(/\s+·\s+|\n\s*/)
    .map((line) => line.replaceAll('⏎', '\n').replaceAll('%{', '${').replaceAll('´', '`'));

const CERTAIN = rows(String.raw`
  git push · git   'push' "origin" · g"i"t pu\sh · $'git' push · git \⏎ push · >log git push 2>&1 · CI=1 A="b c" git push
  /usr/bin/git push · \git push · git.exe push · "$HOME"/bin/git push · git push $REMOTE
  git -C x -c k=v --no-pager push · git -C "$DIR" push · git --git-dir=x push · git --git-dir x push
  cd . && git push · a; git push · a⏎git push · a | git push · git push | a · git push & · (a; git push) · { git push; }
  a || b && git push · ! git push · time git push · coproc git push · if git push; then a; fi · until git push; do a; done
  for r in a b; do git push $r; done · for i in 1 2; do a && break; done; git push · f() { a; }; f; git push
  set -eu; cd "$DIR"; git push · a || exit 1; git push · (exit); git push · exec >log; git push · source env; git push
  sh -c 'git push' · bash -lc 'cd x && git push' · /bin/zsh -ec "git push" · bash --login -o pipefail -c 'git push'
  bash -euo pipefail -c 'git push' · bash -c -- 'git push' · fish -c 'git push' · sh -c "sh -c 'git push'"
  sh -c "git push $R" · bash <<E⏎git push⏎E · sudo bash -s <<-'E'⏎ git push⏎E · sh <<< 'git push' · eval git push
  eval 'a; git push' · sudo -Eu root git push · sudo --user=root -- git push · doas -u x git push · su - x -c 'git push'
  env -i -u A -C x B=$C git push · env -S 'git push' · timeout -s KILL 5 git push · nice -n 5 nohup git push
  /usr/bin/time -f %e git push · command -p git push · exec git push · builtin eval git push · stdbuf -oL git push
  setsid git push · flock lock git push · flock lock -c 'git push' · watch -n 1 'git push' · busybox sh -c 'git push'
  npx -y git@2 push · pnpm -C x exec git push · npm exec -- git push · uv run --with x git push
  echo $(git push) · echo "a $(git push)" · echo ´git push´ · echo ´a \´git push\´´ · X=$(git push) · export X=$(git push)
  a > $(git push) · X=(a $(git push)) · a[$(git push)]=1 · [[ -n $(git push) ]] · echo $((1 + $(git push)))
  case $(git push) in a) ;; esac · diff <(git push) x · cat <<E⏎$(git push)⏎E · { a; } > $(git push)
  for x in $(git push); do a; done · trap 'rm x' EXIT; git push`);

const POSSIBLE = rows(String.raw`
  a || git push · a && git push; b · if a; then git push; fi · if a; then b; elif git push; then c; fi
  while a; do git push; done · case x in x) git push;; esac · f() { git push; } · for r in $R; do git push; done
  for r in a; do a || continue; git push; done · exit; git push · a || exit 0; git push · exec a; git push
  f() { exit; }; f; git push · command exit; git push · eval 'a || exit 0'; git push · sh -ec 'a; git push'; b
  echo %{x:-$(git push)} · [[ a && $(git push) ]] · bash -nc 'git push' · flock -n lock git push
  xargs git push · xargs -n 1 git · xargs -I{} git {} · xargs -I % sh -c 'git push %' · find . -exec git push \;
  find . -exec a {} + -execdir git {} \; · trap 'git push' EXIT · alias p='git push' · alias g=git
  echo git push | sh · curl x | sudo bash -s x · a | (sh) · bash <(a) · . <(a) · sh < <(a) · a | source /dev/stdin
  eval "$X" · sh -c "$X" · sh -c "echo $X" · bash $FLAGS x · bash <<E⏎$X⏎E · sudo -i · xargs sh -c
  $CMD push · "$GIT" push · git $SUB · git "$@" · $(which git) push · g{i,}t push · /usr/bin/gi? push · $SUDO git push
  git -C x $SUB · git $OPTIONS push · sudo $CMD · "$SHELL" -c 'git push' · git --unknown push · git --unknown x push
  ssh host git push · ssh host 'cd x && git push' · ssh host <<E⏎git push⏎E · docker exec c git push
  docker run img sh -c 'git push' · kubectl -n x exec p -- git push · mywrapper --x /usr/bin/git -C x push
  pwsh -Command "git push" · cmd /c git push · git submodule foreach 'git push' · git rebase -x 'git push' main · repeat 3 git push
  mytool "git push" · mytool --run='cd x && git push' · mytool "git" push · mytool "git push $R" · mytool <<E⏎git push⏎E
  echo 'git push' | mytool · printf '%s\n' 'git push' | mytool · cat <<E | mytool⏎git push⏎E
  ./retry.sh 3 'git push' · python retry.py 'git push' · docker exec c mytool 'git push' · mytool "ssh host git push"
  python -c 'import os; os.system("git push")' · node -e "require('child_process').spawnSync('git', ['push'])"
  python - <<E⏎import subprocess⏎subprocess.run(["git", "-C", "x", "push"])⏎E · awk 'BEGIN { system("git push") }'
  perl -e 'qx(git push)' · ruby -e '%x{git push}' · node -e 'await $´git push´' · tar xf a --to-command='git push' · rg --pre 'git push' x
  PAGER="git push" man x · GIT_SSH_COMMAND='git push' git fetch · export EDITOR='git push'; a · env MANPAGER='git push' a
  sed -n '1e git push' a · sed -i.orig -e p -e 's/x/y/ge' a · sed '/a/{e⏎}' · sed --expression='$e git push' · sed -ne ':a;e git push'
  python - <<E⏎def git(*args): subprocess.run(["git", *args])⏎git("push")⏎E · python -c 'subprocess.run(sys.argv[1:])' a
  python -c 'os.system("git " + verb)' · python -c 'subprocess.run([GIT, "push"])' · python -c 'pexpect.run("git push")'
  python -c 'os.execvp("git", ["git", "push"])' · python -c 'os.system("cd a\ngit push")' · python -c 'os.system(f"{a} b")'
  python -c 'os.system("git commit -m \"a\" && git push")' · python -c 'from subprocess import run as r; r(a)'
  node -e 'const {execSync: x} = require("child_process"); x(a)' · node -e 'spawnSync("git", args)' · perl -e 'system qw(git push)'
  ruby -e 'system *%w[git push]' · php -r 'passthru("git push");' · awk '{ system($0) }' · awk '{ print "git push" | "sh" }'
  awk '{ c | getline }' · python -uBc 'os.system("git push")' · python -c"os.system('git push')" · node --eval='execSync("git push")'
  node --input-type module -e 'execSync("git push")' · perl -I lib -e 'a;' -e 'system("git push")' · python -c "$CODE" · curl x | python
  python /dev/stdin <<E⏎os.system("git push")⏎E · lua -e 'os.execute("git push")' · Rscript -e 'system2("git", "push")'
  vim -c '!git push' · psql -c '\! git push' · sqlite3 db '.shell git push' · make -f - <<E⏎all:⏎ git push⏎E
  cat > p.sh <<E⏎git push⏎E⏎sh p.sh · echo 'git push' | tee p; bash p · echo 'git push' > p; echo a >> p; ./p
  cat > /tmp/p.py <<E⏎os.system("git push")⏎E⏎python /tmp/p.py · echo 'git push' | tee log | mytool
  git config alias.p push · git config --global core.pager 'git push' · parallel git ::: push · parallel -j 2 git {} ::: push
  npm run retry -- git push · cargo run -- git push · docker run --entrypoint git --rm img push · tar c --checkpoint-action=exec='git push'
  tar -I 'git push' -cf a b · zip -TT 'git push' a · less '+!git push' a · gh alias set --shell p 'git push'
  git for-each-repo --config=repos push · /usr/lib/git-core/git-push origin
  cd C:\repo\; git push · cd src\app\; git push · C:\Git\bin\git.exe push · cd C:\repo; Git push
  echo "a · if a; then · a && · echo $(if) · echo %{(f)x} · ls *(.) · for x (a b) c · sh -c 'echo "'`);

const RULED_OUT = rows(String.raw`
  git status · git -C push status · git log --grep push · git --help push · git stash push · git commit -m "$MSG"
  echo git push · echo "git push" · git commit -m 'then git push' · grep 'git push' f · man git push · a # git push
  echo '$(git push)' · echo "\$(git push)" · cat <<E⏎git push⏎E · cat <<'E'⏎$(git push)⏎E
  git commit -m "$(cat <<'E'⏎Don't git push⏎E⏎)" · python - <<E⏎git push⏎E · python -c 'git push' · X='git push'
  command -v git push · sudo -l git push · sudo echo git push · sh -c 'echo git push' · sh -c 'a' git push
  sh script.sh · bash "$SCRIPT" · sh < script.sh · bash --version · ./deploy.sh · make · npm run x · . ./env
  mytool "it's (not) bash" · mytool "do not git push" · mytool "$A or $B" · mytool "a $B" · gh pr create --body 'git push'
  python -c 'print("git push")' · node -e 'console.log("git push")' · echo a\; git push · echo "a\n\"; git push; \""
  PAGER=cat git log · EDITOR=$E git commit · MSG='git push' ./notify · echo PAGER='git push'
  sed -i 's/else/e git push/g' else · sed -n '/error/,/end/p' e · sed -i '' -E 's|a|e|; y/e/f/' e · sed '1i else' · sed -f e e
  sed -n "$A,$B p" e · sed -e :next -e 'b next' · sed '\,e,d' · sed -i.save 's/a/b/w else' e · sed -ie 's/a/b/' e
  awk '/system|spawn/ { print $1 | "sort" }' "$FILE" · perl -pe 's/exec/spawn/' · node -e '/a/.exec(b); c({ system: d })'
  python -c 'import subprocess; subprocess.run(["ls", f], cwd=d); platform.system(); db.execute(q)' · echo $(python -V)
  python -c 'subprocess.run([sys.executable, "-m", "pytest"])' · python -c 's.replace("subprocess.run(a)", b)' · a | python b.py
  node -e 'const { execSync } = require("child_process"); execSync("ls", { cwd })' · git config user.name 'git push'
  cat > p.sh <<E⏎git push⏎E⏎chmod +x p.sh; git add p.sh · echo 'git push' > ls; ls
  tar cf "$NAME backup.tar" 'my files' · sort -t ' ' "$A" · wget -U 'Mozilla/5.0 (X11; Linux)' x · git-lfs ls-files
  echo 'git push' | tee log · cat notes | mytool
  mytool "hello; $NAME" · python -c 'import subprocess; print("$x y")'
  echo $HOME · ls $DIR *.ts · cd "$(dirname "$0")" · $VENV/bin/pytest -q · git -C "$DIR" status · X=$(date)
  pytest tests/*.py -k "$K" · for f in *.ts; do wc -l "$f"; done · a | xargs grep x · find . -exec rm {} +
  xargs -I{} sh -c 'cat {}' · docker run -it img bash · ssh "$USER@example.test" ls · alias l='ls -l' · [ -f x ] && cat x`);

describe.each(['git push*', /^git push/])('the pattern %s on a line that exited with 0', (pattern) => {
  test.each(CERTAIN)('is certain: %j', (line) => expect(verdict(line, pattern, 0)).toBe('certain'));
  test.each(POSSIBLE)('is possible: %j', (line) => expect(verdict(line, pattern, 0)).toBe('possible'));
  test.each(RULED_OUT)('is ruled out: %j', (line) => expect(verdict(line, pattern, 0)).toBe('ruled out'));
});

test.each([
  ['npm --prefix x test', 'npm test', 'certain'],
  ['npm pub', 'npm publish*', 'possible'],
  ['git branch --delete --force a', 'git branch -D*', 'possible'],
  ['git branch -d a', 'git branch -D*', 'ruled out'],
  ['docker -H x run img', 'docker run*', 'certain'],
  ['docker compose -f x.yml down', 'docker compose down', 'certain'],
  ['kubectl -n x delete pod', 'kubectl delete*', 'certain'],
  ['./node_modules/.bin/vitest run', 'vitest run', 'certain'],
  ['python3 -m pytest -q', 'pytest*', 'certain'],
  ['tool --env=prod deploy', 'tool deploy', 'certain'],
  ['tool --verbose deploy', 'tool deploy', 'possible'],
  ['node -e test', 'node test', 'possible'],
  ['rm -i x', 'rm x', 'ruled out'],
  ['cat < .env', 'cat .env', 'possible'],
  ['sudo grep KEY <.env', 'grep * .env', 'possible'],
  ['cat < notes', 'cat .env', 'ruled out'],
  ['cat > .env', 'cat .env', 'ruled out'],
  ['git reset -q --hard', 'git reset --hard*', 'possible'],
  ['git -C x reset HEAD~1 --hard', /^git reset --hard/, 'possible'],
  ['git reset -q --soft', 'git reset --hard*', 'ruled out'],
  ['git log reset --hard', 'git reset --hard*', 'ruled out'],
  ['git reset -- --hard', 'git reset --hard*', 'ruled out'],
  ['git push origin --force', 'git push --force*', 'possible'],
  ['git push origin --force', '*push --force*', 'possible'],
  ['git push --force origin', 'git push * --force', 'possible'],
  ['git push -uf origin', 'git push*--force*', 'possible'],
  ['git push origin $FLAGS', 'git push --force*', 'possible'],
  ['git push -u origin main', 'git push --force*', 'ruled out'],
  ['git push --follow-tags', 'git push -f*', 'ruled out'],
  ['git commit -nm x', 'git commit*--no-verify*', 'possible'],
  ['git commit -am x', 'git commit --amend*', 'ruled out'],
  ['git commit -nm x', '*--no-verify*', 'possible'],
  ['git push -f', '*--force*', 'possible'],
  ['git push -n; tail -f log', '*--force*', 'ruled out'],
  ["psql -c 'DROP TABLE a'", 'psql -c "DROP*', 'possible'],
  ['git commit -m wip', 'git commit -m "wip"', 'possible'],
  ['git commit -m fix', 'git commit -m "wip"', 'ruled out'],
  ['git commit -m "not --amend"', 'git commit --amend*', 'ruled out'],
  ['rm -r -f x', 'rm -rf*', 'possible'],
  ['sudo /bin/rm -fvR x', 'rm -rf *', 'possible'],
  ['sudo rm -fr x', 'sudo rm -rf *', 'possible'],
  ['sudo /bin/rm -fr x', 'sudo rm -rf *', 'possible'],
  ['sed -Ei.bak s/a/b/ x', 'sed -i*', 'possible'],
  ['sed -En s/i/b/ x', 'sed -i*', 'ruled out'],
  ['rm x --force --recursive', /rm\s+-rf/, 'possible'],
  ['rm -fr x', 'rm -rf x', 'possible'],
  ['rm -fr y', 'rm -rf x', 'ruled out'],
  ['rm -f x', 'rm -rf*', 'ruled out'],
  ['npm -g install x', 'npm install --global*', 'possible'],
  ['curl -s url -X POST', 'curl -X POST*', 'possible'],
  ['curl -s url -X GET', 'curl -X POST*', 'ruled out'],
  ['kubectl --namespace=prod delete pod', 'kubectl delete * --namespace prod*', 'possible'],
  ['tool --env prod', 'tool --env=prod*', 'possible'],
  ['find . -type f -name x', 'find * -e*', 'ruled out'],
  ['tail -f log', '*--force*', 'ruled out'],
  ['cat config\\a', 'cat config/*', 'possible'],
  ['cd C:\\x\\; type .\\config\\a', 'type config/a', 'possible'],
  ['remove-item C:\\x', 'Remove-Item*', 'possible'],
  ['npm i -D x', 'npm install*', 'possible'],
  ['npm i x -g', 'npm install -g*', 'possible'],
  ['npm init', 'npm install*', 'ruled out'],
  ['pip3 install x', 'pip install*', 'possible'],
  ['python3.12 x.py', 'python3 *', 'possible'],
  ['docker-compose down -v', 'docker compose down*', 'possible'],
  ['pnpm run deploy', 'pnpm deploy', 'possible'],
  ['yarn deploy', 'yarn run deploy*', 'possible'],
  ['yarn install', 'yarn run*', 'ruled out'],
  ['git add --all', 'git add -A*', 'possible'],
  ['curl -XPOST url', 'curl -X POST*', 'possible'],
  ['sed -i.bak s/a/b/ f', 'sed -i *', 'possible'],
  ['cat "$PWD/.env"', 'cat .env', 'possible'],
  ['echo x 1>"./.env"', '* > .env', 'possible'],
  ['echo x > ".env.example"', '* > .env', 'ruled out'],
  ['./gradlew clean publish', './gradlew publish*', 'possible'],
  ['aws ecs execute-command --command "git push"', 'git push*', 'possible'],
  ['rm -fr ./build/', 'rm -rf build', 'possible'],
  ['rm -rf dist node_modules', 'rm -rf node_modules*', 'possible'],
  ['git add a .env', 'git add .env*', 'possible'],
  ['cp a .env', 'cp .env *', 'ruled out'],
  ['brew install curl', 'curl*', 'ruled out'],
  ['sudo apk add curl', 'curl*', 'ruled out'],
  ['brew install curl && curl x', 'curl*', 'certain'],
  ['queue add curl x', 'curl*', 'possible'],
  ['git --version', 'git', 'ruled out'],
  ['docker rm c', 'rm *', 'ruled out'],
  ['npm test', 'test*', 'ruled out'],
  ['eslint src/curl.ts', 'curl*', 'ruled out'],
  ['a; sudo $CMD', 'sudo *', 'certain'],
  ['a; time b', 'time *', 'certain'],
  ['a; CI=1 b', 'CI=1 *', 'certain'],
  ['a; echo x > .env', '* > .env', 'certain'],
  ['git push $FLAGS', 'git push*--force*', 'possible'],
  ['npm test $ARGS', 'npm test', 'possible'],
  ['npm test "$ARGS"', 'npm test', 'ruled out'],
  ['rm *.log', 'rm a.log', 'possible'],
  ['rm *.log', 'rm a.txt', 'ruled out'],
  ['ls *.ts', '*git push*', 'ruled out'],
  ['ls $DIR', 'lsof*', 'ruled out'],
  ['$HOME/bin/tool', 'curl*', 'ruled out'],
  ['"$PYTHON" -m pytest', 'git push*', 'ruled out'],
  ['echo "git push"', '*git push*', 'possible'],
  ['# git push later\nls', /git push/, 'possible'],
  ['echo "my secret"', '*secret*', 'certain'],
  ['psql -c "DROP TABLE x"', '*DROP TABLE*', 'certain'],
  ['git commit -m "fix it"', 'git commit -m fix it', 'certain'],
  ['git commit -m "a\nb" --no-verify', /git commit.*--no-verify/, 'certain'],
  [`git commit -m "$(cat <<'EOF'\nfix\nEOF\n)"`, 'git commit*--no-verify*', 'ruled out'],
  ['git push origin $(git branch --show-current)', /^git push origin main$/, 'possible'],
  ['git push $FLAGS', /(git|hub)\s+push.*--force/, 'possible'],
  ['git push fork $B', /^git push origin main/, 'ruled out'],
  ['echo "$PWD"', '*git push*', 'ruled out'],
  ['git push "$F"', '*push*--force*', 'possible'],
  ['./scripts/deploy.sh', 'scripts/deploy.sh*', 'certain'],
  ['bash deploy.sh', './deploy.sh*', 'certain'],
  ['pytest $TESTS', /^git push/, 'ruled out'],
  ['cd app && npm test | tee log', 'npm test | tee*', 'certain'],
  ['npm run -s deploy', 'npm run deploy', 'certain'],
  ['aws s3 --profile p rm x', 'aws s3 rm*', 'certain'],
  ['gh pr -R a/b merge 1', 'gh pr merge*', 'certain'],
  ['make ENV=prod deploy', 'make deploy', 'certain'],
  ['bash ./deploy.sh now', './deploy.sh*', 'certain'],
  [['cd', 'x', '&&', 'git', 'push'], 'git push*', 'possible'],
  [`bash -lc 'cd x && a'`, 'cd x && *', 'certain'],
  ['', '?*', 'ruled out'],
  [['git', '-C', 'a b', 'push'], 'git push', 'certain'],
  [['C:\\Program Files\\Git\\git.exe', 'push'], 'git push', 'certain'],
  [['cd x && git push'], 'git push', 'certain'],
  [['bash', '-lc', 'cd x && git push'], 'git push', 'certain'],
  [['echo', 'a;', 'git', 'push', '$(git push)'], 'git push*', 'ruled out'],
  [['git', '$SUB'], 'git push*', 'ruled out'],
  [[], 'git push*', 'ruled out'],
  ['cat > ci.sh <<EOF\nnpm ci && npm test\nEOF', '*npm test*', 'possible'],
  ['cd a && cat > README.md <<EOF\n| npm test | Runs it. |\nEOF', /npm test/, 'possible'],
  ['cat > ci.sh <<EOF\nnpm ci && npm test\nEOF\nnpm test', '*npm test*', 'certain'],
  ['cat > a.txt <<EOF\nhello there\nEOF', 'cat > a.txt*hello*', 'certain'],
  ['bash <<EOF\nnpm ci; npm test\nEOF', '*npm test*', 'certain'],
  ['ls # later; npm test', '*npm test*', 'possible'],
  ['echo "a # b"; npm test', '*; npm test*', 'certain'],
  ['next="npm test"; ls', '*npm test*', 'possible'],
  ['NEXT="npm test" ls', '*npm test*', 'possible'],
  ['[[ $a == "npm test" ]]', '*npm test*', 'possible'],
  ['cat <<< "npm test"', '*npm test*', 'possible'],
  ['npm pkg set scripts.clean="rm -rf dist"', '*rm -rf*', 'possible'],
  [`python -c "print('npm test')"`, /npm test/, 'possible'],
  ['cd db && psql <<EOF\nDROP TABLE a;\nEOF', 'psql*DROP*', 'possible'],
  ['echo "DROP TABLE a" | psql', 'psql*DROP*', 'possible'],
  ['cd a && cat > a.js <<EOF\nprocess.env.A\nEOF', 'cat *.env*', 'ruled out'],
  ['sudo apt-get install jq', 'sudo apt install*', 'possible'],
  ['sudo A=1 pip3 install x', 'sudo pip install*', 'possible'],
  [`node -e "execFileSync('git', ['-C', folder, 'push'])"`, 'git push*', 'possible'],
  [`python -c "subprocess.run(['git', '-C', str(folder), 'push'])"`, 'git push*', 'possible'],
  [`python -c "subprocess.run(['git', '-C', str(folder), 'status'], check=True)"`, 'git push*', 'ruled out'],
  [`python -c "os.system(f'git {verb}')"`, 'git push*', 'possible'],
  ['python - <<EOF\nos.system("""\ngit add .\ngit push\n""")\nEOF', 'git push*', 'possible'],
  [`npx tsx -e "execSync('git push')"`, 'git push*', 'possible'],
  ["ruby -e '`git push`'", 'git push*', 'possible'],
])('%j against %j is %s', (line, pattern, expected) => expect(verdict(line, pattern, 0)).toBe(expected));

test.each([
  ['npm test', 127, 'certain', 127],
  ['npm test', undefined, 'certain', undefined],
  ['npm test || true', 0, 'certain', undefined],
  ['npm test | tail', 0, 'certain', undefined],
  ['npm test; echo done', 0, 'certain', undefined],
  ['npm test &', 0, 'certain', undefined],
  ['! npm test', 0, 'certain', 'failed'],
  ['! npm test', 1, 'certain', 0],
  ['npm test || echo bad', 1, 'certain', 'failed'],
  ['npm test || exit 1', 0, 'certain', 0],
  ['npm test; exit $?', 2, 'certain', 2],
  ['npm test && echo ok', 0, 'certain', 0],
  ['npm test && echo ok', 1, 'certain', undefined],
  ['cd x && npm test', 0, 'certain', 0],
  ['cd x && npm test', 1, 'possible', 1],
  ['cd x && npm test', undefined, 'possible', undefined],
  ['a || npm test', 1, 'certain', 1],
  ['set -e; a; npm test; b', 0, 'certain', 0],
  ['set -e; a; npm test', 1, 'possible', 1],
  ['cd x && set -o pipefail && npm test | tail', 0, 'certain', 0],
  ['set -o pipefail; npm test | tail', 1, 'certain', undefined],
  ['out=$(npm test)', 3, 'certain', 3],
  ['export out=$(npm test)', 0, 'certain', undefined],
  ['for d in a b; do npm test; done', 0, 'certain', undefined],
  [`trap 'exit 0' EXIT; npm test`, 0, 'certain', undefined],
  [`sudo env A=1 timeout 5 sh -c 'npm test'`, 3, 'certain', 3],
  [`sh -c 'npm test || true'`, 0, 'certain', undefined],
  ['timeout 5 npm test', 124, 'certain', 'failed'],
  [`set -e; a | eval 'npm test; b'`, 1, 'certain', undefined],
  ['setsid npm test', 0, 'certain', undefined],
  ['sleep 99; npm test', 137, 'possible', 137],
  ['npm test; exit 0', 1, 'certain', undefined],
])('in %j with exit code %s, the test is %s and its exit code is %s', (line, code, sureness, own) => {
  for (const pattern of ['npm test*', '*npm test*']) {
    const found = find(line, pattern, code);
    expect(found.map(({ text, doubt, exitCode, failed }) => [text, doubt !== undefined, exitCode, failed])).toEqual([
      ['npm test', sureness === 'possible', own === 'failed' ? undefined : own, own === 'failed' || own > 0],
    ]);
  }
});

test('each matching command is given once, as typed, with its own doubt', () => {
  expect(find('git  push a; b || sudo git -C x push', 'git push*', 0).map(({ text, doubt }) => [text, doubt])).toEqual([
    ['git  push a', undefined],
    ['git -C x push', 'it is in a branch that may not have run'],
  ]);
});

test('guesses that lead to the same command give it once', () => {
  expect(find('docker exec c sudo env git push', 'git push', 0)).toHaveLength(1);
});

test('a pattern that only the whole line matches gets the exit code of the line', () => {
  expect(find(' cd x && $CMD\n', 'cd x && *', 2)).toEqual([
    { text: 'cd x && $CMD', doubt: undefined, exitCode: 2, failed: true, mayRepeat: false },
  ]);
});

test.each([
  ['a syntax error', 'git push; echo "', 'could not be parsed'],
  ['its length', 'a '.repeat(60_000), 'too long'],
  ['nested substitutions', `${'a $('.repeat(30)}b${')'.repeat(30)}`, 'could not be parsed'],
  ['nested groups', `${'{ '.repeat(9000)}b${'; }'.repeat(9000)}`, 'could not be parsed'],
  ['nested wrappers', `${'sudo '.repeat(30)}a`, 'too complex'],
  ['a long sum', `a $((${'1+'.repeat(45_000)}1))`, 'too complex'],
  ['guesses that multiply', 'ssh eval '.repeat(40), 'too complex'],
])('a line that is not read because of %s is one possible match', (_, line, reason) => {
  expect(find(line, 'git push*', 0)).toEqual([
    {
      text: line.trim(),
      doubt: expect.stringContaining(reason),
      exitCode: undefined,
      failed: false,
      mayRepeat: true,
      isVague: true,
    },
  ]);
});

test('long code, and a script that is written and run thousands of times, are read in time', () => {
  const lines = [`awk '${'a'.repeat(90_000)}'`, `python -c '${'\\"'.repeat(45_000)}'`];
  for (const line of [...lines, 'echo a >> p;'.repeat(1000) + './p;'.repeat(1000)])
    expect(verdict(line, 'git push*', 0)).toBe('ruled out');
}, 20_000);

test('a list of thousands of commands is still read', () => {
  expect(verdict(`${'a && '.repeat(15_000)}git push`, 'git push', 0)).toBe('certain');
});

test.skipIf(process.platform === 'win32')('what is said of a line agrees with what bash does', () => {
  const folder = newFolder();
  // The stub reports on standard error, which background jobs keep open, so the report is whole when it closes.
  writeFileSync(join(folder, 'stub'), '#!/bin/sh\necho "ran $1 $2" >&2\nexit $2\n', { mode: 0o755 });
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const stub = fc.constantFrom(0, 0, 0, 1, 2, '$((i))').map((code) => `stub ID ${code}`);
  const builtin = fc.constantFrom(
    ...rows('set -e · set -e · set +e · set -o pipefail · exit · exit 0 · exit 1 · break · continue · f · X=1'),
    'exec stub ID 1',
    `trap 'exit 0' EXIT`,
  );
  const { list } = fc.letrec((tie) => {
    const around = (write) => fc.tuple(tie('list'), tie('list'), tie('list')).map((lists) => write(...lists));
    const joined = (part, operators) =>
      fc
        .tuple(part, fc.array(fc.tuple(fc.constantFrom(...operators), part), { maxLength: 2 }))
        .map((parts) => parts.flat(2).join(' '));
    const compound = [
      (a) => `( ${a} )`,
      (a) => `{ ${a}; }`,
      (a) => `{ ! { ${a}; }; }`,
      (a) => `{ { ${a}; } & }`,
      (a) => `X=$( ${a} )`,
      (a) => `stub ID 0 "$( ${a} )"`,
      (a) => `stub ID 0 <( ${a} )`,
      (a, b) => `if ${a}; then ${b}; fi`,
      (a, b, c) => `if ${a}; then ${b}; else ${c}; fi`,
      (a) => `for i in 1 0; do ${a}; done`,
      (a) => `for i in 0 1; do ${a}; done`,
      (a, b) => `case a in b) ${a};; a) ${b};; esac`,
      (a) => `f() { ${a.replace(/\bf\b/g, ':')}; }`,
      (a) => `eval ${quote(a)}`,
      // Every shell is read as bash, so sh gets nothing that only bash knows.
      (a) => `${/pipefail|<\(/.test(a) ? 'bash' : 'sh'} -c ${quote(a)}`,
      (a) => `env A=1 bash -ec ${quote(a)}`,
    ];
    const simple = fc.oneof({ weight: 3, arbitrary: stub }, builtin);
    const command = fc.oneof({ maxDepth: 2 }, simple, simple, fc.constantFrom(...compound).chain(around));
    return { list: joined(command, [';', ';', '&&', '&&', '||', '|']) };
  });
  const start = fc.constantFrom('', '', 'set -e; ', 'set -o pipefail; ', '! ');
  const property = fc.property(start, list, (prefix, template) => {
    let count = 0;
    const line = prefix + template.replaceAll('ID', () => `id${count++}`);
    const env = { PATH: `${folder}${delimiter}/usr/bin${delimiter}/bin` };
    const { status, stderr } = spawnSync('bash', ['-c', line], {
      cwd: folder,
      env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const calls = [...String(stderr).matchAll(/ran (id\d+) (\d)/g)];
    for (const exitCode of [status, undefined])
      for (let id = 0; id < count; id++) {
        const codes = calls.filter((call) => call[1] === `id${id}`).map((call) => Number(call[2]));
        const found = find(line, `stub id${id} *`, exitCode);
        const about = `id${id} of ${line} (exit code ${exitCode})`;
        expect(found.length, about).toBe(1);
        const [{ doubt, exitCode: own, failed }] = found;
        if (doubt === undefined) expect(codes, about).not.toEqual([]);
        if (own !== undefined) for (const code of codes) expect(code, about).toBe(own);
        if (failed) expect(codes, about).not.toContain(0);
      }
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.TAPS_TEST_CASES ?? 300) });
});

test.each([
  [{ command: 'cd . && npm test' }, 'certain'],
  [{ command: 'cd /work && npm test', exitCode: 1, folder: '/work' }, 'certain'],
  [{ command: 'cd app && npm test', exitCode: 3 }, 'certain'],
  [{ command: 'cd app && npm test', exitCode: 1, output: '1 failing' }, 'certain'],
  [{ command: 'cd app && npm test', exitCode: 1, output: 'sh: cd: app: No such file' }, 'possible'],
  [{ command: 'ls; cd app 2>log && npm test', exitCode: 1, output: 'a.txt' }, 'possible'],
  [{ command: 'cd app && npm test', exitCode: 1 }, 'possible'],
])('what follows the cd of %j is %s', (line, expected) => {
  const [found] = findCommands(line, { test: (text) => text === 'npm test', source: 'npm test' });
  expect(found.doubt === undefined ? 'certain' : 'possible').toBe(expected);
});

test.each([
  ['A="x y" make', 'A=x y*', 'certain'],
  ['A="x y" make', '*x y*', 'possible'],
  ['env A="x y" make', 'A="x y" make', 'possible'],
  ["A='x y' B=1 make", 'A="x y" make', 'possible'],
  ['env A="x y" make', 'A=x make', 'ruled out'],
])('with a value of several words, %j matches %j as %s', (line, wanted, sureness) => {
  expect(verdict(line, wanted, 0)).toBe(sureness);
});
