import { expect, test } from 'vitest';
import { maskOutgoing, withMasks, withSecrets } from '../support/masks.js';
import { callTool, response, textResult } from '../support/recordings.js';

const asResult = (text) => JSON.stringify(response(1, textResult(text)));
/** Agents pass a result on as JSON within a string, and some do that twice. */
const FORMS = [asResult, (text) => asResult(asResult(text)), (text) => asResult(`Output: ${asResult(asResult(text))}`)];

test.each([
  'DB_PASSWORD=«hunter2»\nMODE=fast\nSTRIPE_KEY=«abc/def+1=»\r\nAPI_KEY_STAGING=«a1»',
  '     1→SESSION_SECRET=«9f8e7d»\n     2→PORT=3000',
  'export API_TOKEN="«two words»" # mine\nSMTP_PASS=\'«p#ss;w&rd»\'',
  'A=1\nPASSWORD=«correct horse battery»\nB=2',
  'DB_PASSWORD=«$uper$ecret!»',
  'POSTGRES_PASSWORD=«password»\nPASS=«abc»',
  'PGPASSWORD=«s3cret» psql -h db && GH_TOKEN=«abc123»; git push',
  '[default]\naws_secret_access_key = «wJalrXUtnFEMI/K7MDENG»\nregion = eu-west-1',
  'db:\n  password: «swordfish»\n  user: app\n  api-key: "«k 1»"\n  client_secret: «GOx~12.ab» # prod',
  'password: «correct horse battery»\nuser: me',
  'private_key: |\n  «line one\n  line two»\nnext: 1',
  '- name: DB_PASSWORD\n  value: «hunter2»\n- name: MODE\n  value: fast',
  'GET / HTTP/1.1\r\nAuthorization: Basic «dXNlcjpwdw==»\r\nX-Api-Key: «abc123»\r\nCookie: «a=b; sid=c»\r\nAccept: */*',
  'curl -H "X-Auth-Token: «abc123»" -u me:«pw» --api-key «k3y456» https://host/?page=2&access_token=«t0k»',
  'mysql -u root -p«s3cret» shop; sshpass -p «abc» ssh host',
  'DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«Eby8vdM02xNO+cqF/lqUw==»;EndpointSuffix=core.windows.net',
  'Server=db;User Id=sa;Password=«P@ss1»;Encrypt=true',
  'https://hooks.slack.com/services/«T000/B000/XXXXabc123» and https://discord.com/api/webhooks/«123456/abc-DEF_ghi»',
  'ALERT_WEBHOOK_URL=«https://chat.example/hooks/abc123»',
  '//registry.example/:_authToken=«0f1e-2d3c»',
  "CREATE USER app WITH ENCRYPTED PASSWORD '«hunter2»'; alter role r password '«p w»' valid until 'infinity'",
  "CREATE USER 'app'@'%' IDENTIFIED BY '«hunter2»'; GRANT ALL ON *.* TO 'app'",
  'machine host login me password «hunter2»',
  '<server><password>«hunter2»</password></server>',
  "const apiKey = '«abc123»'; connect({ password: \"«hunter2»\", user: 'me' })",
  'password: str = "«hunter2»"',
  "{'token': '«abc123»', 'page': 2}",
  '{"auths":{"host":{"auth":"«bWU6cHc=»"}},"clientSecret": "«s»"}',
  'connecting with password=«hunter2», retries=3 (token: «a1b2c3d4»)',
  '**Password:** «hunter2»',
  '{"token":null,"hasPassword":true,"pass":12,"password":"«S»","apiKeys":["«a»"],"db_password":{"value":"«b»"}}',
  'Got {"token":null,"password":"«S»","hasPassword":true} and {"secret":false}',
  'Authorization: Api-Key «abc123»\nProxy-Authorization: SSWS «00abc»',
  'password: «Tr0ub(4dor»\nspring.datasource.password=«Summer(24)»',
  "DB_PASSWORD=«ab&c=S»\nDB_PW=«ab'#S»",
  '\x1b[32mDB_PASSWORD\x1b[0m=«hunter2»',
  "define('DB_PASSWORD', '«one»');\nENV DB_PASSWORD «two»\npassword:\n  «three»\napi_key: Optional[str] = '«four»'",
  '12\t- name: DB_PASSWORD\n13\t  value: «hunter2»',
  'db_password_prod: «hunter2»\nopenai_key = "«a1b2c3d4e5f6a7b8c9»"\nissue_key = "SHOP-12"',
  'the value «hunter2-Xq7» is used before DB_PASSWORD=«hunter2-Xq7» names it',
  'DB_PASSWORD=«123»\nAPI_TOKEN=«12345»\npassword: «007»\nLED_PIN=101\n# pass: 120',
  'password: «a!b#c»',
  'DB_PASSWORD=«x7Q!»\nAPI_KEY=«ab12»\nrefused «x7Q!» and «ab12», but not ab123 or slab12',
  'DB_PASSWORD=«root»\nPIN_SECRET=«4711»\nthe root of 4711',
  'API_KEY=«ab12»\nMY_TOKEN=«ab12-more»\nboth «ab12-more» and «ab12»',
  'SIGNING_KEY="«one\ntwo»"\nMODE="fast"',
  'token: |\n  «one\n\n  two»\nnext: 1',
  'SECRET="«a&b c1»" and in a URL ?x=«a%26b%20c1»',
])('masks %j', (text) => {
  for (const form of FORMS) expect(maskOutgoing(form(withSecrets(text)))).toBe(form(withMasks(text)));
  if (!text.includes('\n')) expect(maskOutgoing(withSecrets(text))).toBe(withMasks(text));
});

test.each([
  { password: '«a"b\\c»', user: 'me' },
  { nested: [{ apiKey: '«k»', refresh_token: '«r»' }], tokens: ['a', 'b'] },
  { headers: { Authorization: 'Bearer «abc»', Accept: 'application/json' } },
  { env: { GH: '«opaque-value-12345»', NODE_ENV: 'production', ROOT: '/home/me/project2024' } },
  {
    env: [
      { name: 'DB_PASSWORD', value: '«x»' },
      { value: '«y»', name: 'MY_TOKEN' },
      { name: 'A', value: 'b' },
    ],
  },
  { command: ['deploy', '--token', '«abc»', '--force'] },
  { credentials: { username: 'me', password: '«p»', type: 'basic' } },
])('masks the arguments %j', (args) => {
  const line = JSON.stringify(callTool(1, 'login', args));
  expect(maskOutgoing(withSecrets(line))).toBe(withMasks(line));
});

test.each(['{"password": 12345678}', 'It is {"password":12345678}'])('%s stays JSON at any depth', (text) => {
  for (const form of FORMS) expect(maskOutgoing(form(text))).toBe(form(text.replace('12345678', '"[masked]"')));
});

test('masks a number under the name of a password as a string', () => {
  expect(maskOutgoing('{"arguments":{"password":123,"apiKey":12345,"pin":101}}')).toBe(
    '{"arguments":{"password":"[masked]","apiKey":"[masked]","pin":101}}',
  );
  expect(maskOutgoing('{"arguments":{"pin":4711,"token":12}}')).toBe('{"arguments":{"pin":"[masked]","token":12}}');
});

test.each([
  'max_tokens=4096 MAX_TOKENS: 100000 nextPageToken: CiAKGjBpNDd2 page_token=abc123 total_tokens: 12345678',
  'TOKEN_FILE=/run/token\nPASSWORD_MIN_LENGTH=12\nPWD=/home/me\nPUBLIC_KEY=abc123\nSSH_AUTH_SOCK=/tmp/a',
  `DB_PASSWORD=\${DB_PASSWORD}\nTOKEN=$GITHUB_TOKEN\nAPI_KEY=<your-key>\nSECRET=\npassword: \${{ secrets.PW }}`,
  'const token = await getToken(); const secret = process.env.SECRET;\nlogin(password=password, token=self.token)',
  'interface Login { password: string; token?: string }\nif (password === other) return { token: accessToken };',
  'SyntaxError: Unexpected token: identifier\nInvalid token: please sign in again\n# pass: 12',
  'input("Password: ") and <input type="password" key="name">',
  'https://example.com:8080/users/@me http://localhost:3000/#/a@b ssh://git@host/repo npm i pkg@1.2.3',
  'docker run -u 1000:1000 --token-file f img@sha256:1234 # use --token to sign in',
  'req.auth = authInfo;\n    token = Whitespace\nf({ privateKey: keyPem, x }, secret=my_secret_var)\ndef f(password: bytes):',
  '--- PASS: TestCheckout (0.00s)\n"jsonwebtoken": "^9.0.2"\nsecrets: inherit\nconnect(host=h, user=u, password=db_password, port=5)',
  'author: Jane\nkeyboard: qwerty\nbypass: always\ncompass=north',
])('leaves %j alone', (text) => {
  for (const form of FORMS) expect(maskOutgoing(form(text))).toBe(form(text));
});

test('schemas, images and the words of the protocol stay intact', () => {
  const data = `${Buffer.from([0x89, 0x50, 0, 0, 0, 0]).toString('base64')}/AKIA${'A'.repeat(16)}/${'B'.repeat(202)}`;
  const properties = { password: { type: 'string', default: 'changeme', description: 'The password: eight letters' } };
  for (const message of [
    response(1, { tools: [{ name: 'login', inputSchema: { properties } }], nextPageToken: 'abc123' }),
    response(1, {
      content: [
        { type: 'image', data },
        { type: 'text', text: `data:image/png;base64,${data}` },
      ],
    }),
    callTool(1, 'search', { max_tokens: 100, key: 'user:1', pageToken: 'abc123' }, { _meta: { progressToken: 'p-1' } }),
  ])
    expect(maskOutgoing(JSON.stringify(message))).toBe(JSON.stringify(message));
  const line = '{"status":"completed","rawInput":{"password":"«completed»","note":"«completed» uncompleted"}}';
  expect(maskOutgoing(withSecrets(line))).toBe(withMasks(line));
});

test('near misses take linear time', () => {
  for (const unit of [
    'password=',
    'token',
    'a://b:',
    '@tcp(',
    '"\\"',
    '--token ',
    'name: ',
    '<key>',
    'mysql ',
    "key='",
  ])
    expect(maskOutgoing(asResult(`@${unit.repeat(200_000 / unit.length)}`))).toMatch(/^\{"jsonrpc/);
});
