import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskedJsonText, maskForApproval, maskText, secretsInWords } from '../../src/core/secrets.ts';
import { logEntry } from '../../src/runtime/log/entry.ts';

const logged = (text) =>
  logEntry({ tool: 't', caller: { id: 'c' }, args: { text } }, { id: '1', startedAt: 0 }, 'ok', []).args.text;
const LURES = [
  '-----BEGIN PRIVATE KEY-----',
  '-----END PRIVATE KEY-----',
  'password="',
  '"',
  'Bearer ',
  '?key=',
  '://a:',
  '@',
  '/*',
  '*/',
  ' ',
];

test('no lure hides a statement from the approver or the log', () => {
  const lure = fc.array(fc.constantFrom(...LURES)).map((parts) => parts.join(''));
  const property = fc.property(lure, lure, (before, after) => {
    const text = `${before}; DROP TABLE orders; ${after}`;
    for (const args of [{ text }, { password: text }, { token: { text } }])
      expect(JSON.stringify(maskForApproval(args, []))).toContain('DROP TABLE orders');
    expect(logged(text)).toContain('DROP TABLE orders');
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});

test('an approval hides what can carry no command', () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${'Ab3/'.repeat(16)}\nQk9=\n-----END PRIVATE KEY-----`;
  const kept = { path: 'rm -r sk-production-database-backups', url: 'https://a.example/?key=$(reboot)' };
  expect(maskForApproval({ password: 'hunter2!', key, note: 'is a known one', ...kept }, ['a known one'])).toEqual({
    password: '***',
    key: '-----BEGIN PRIVATE KEY-----\n***-----END PRIVATE KEY-----',
    note: 'is ***',
    ...kept,
  });
});

test.for([
  [['run --api-key hunter22 --verbose']],
  [['--token', 'hunter22']],
  [['{"apiKey":"hunter22"}']],
  [['"{\\"apiKey\\":\\"hunter22\\"}"']],
  [['Server=x;Password=hunter22;User=y']],
  [['PGPASSWORD=hunter22 psql']],
  [['postgres://ann:hunter22@db/shop']],
  [['--header', 'Authorization: Bearer hunter22']],
])('the secret in %j is found', ([words]) => {
  expect(secretsInWords(words)).toContain('hunter22');
});

test('a known secret is hidden however it is escaped', () => {
  const secret = 'a"b\\c/é pass';
  const echoes = [secret, JSON.stringify(secret), JSON.stringify(JSON.stringify(secret)), encodeURIComponent(secret)];
  for (const echo of echoes) expect(maskText(echo, [secret])).not.toContain('pass');
});

const SECRET = 'Plum7Jar98';
test.for([
  'run DB_PASSWORD=§ make migrate',
  'export PGPASSWORD="§" && psql',
  'deploy --api-key § now',
  "deploy --client-secret='§'",
  'deploy --token \\\n  §',
  'docker run -e MYSQL_ROOT_PASSWORD=§ mysql',
  '["--api-key", "§"]',
  '[\n  "--api-key",\n  "§"\n]',
  'args:\n  - --api-key\n  - §\n  - --verbose',
  'deploy --api-key\n§',
  '{"apiKey":"§","user":"ann"}',
  '"{\\"password\\":\\"§\\"}"',
  'aws_secret_access_key = §',
  'db:\n  password: §\n  user: ann',
  'curl -H "X-Api-Key: §" localhost',
  'Authorization: Basic §',
  'Authorization: token §',
  'Server=x;Password=§;User=y',
  'user=ann&password=§&next=1',
  "const apiKey: string = '§';",
  "os.environ['SECRET_KEY_BASE'] = '§'",
  "'password' => '§',",
  'token := "§"',
  'DATABASE_URL=postgres://ann:§@db/shop',
  '<password>§</password>',
  '//registry.example/:_authToken=§',
  '-Dspring.datasource.password=§',
  'mysql -u root -p§ shop',
  'curl -s -u ann:§ localhost',
  'sshpass -p § ssh box',
  'my password is §.',
  'Here is the API key: §, use it',
  '数据库密码是§，请迁移',
  '设置DB_PASSWORD=§然后运行',
  'run DB_PASSWORD="§',
  'aws configure set aws_secret_access_key §',
  'npm config set //registry.example/:_authToken §',
  'ENV API_TOKEN §',
  'setx OPENAI_API_KEY "§"',
  'machine box login ann password §',
  "ALTER USER ann WITH PASSWORD '§';",
  "CREATE USER ann IDENTIFIED BY '§';",
  'az login -u ann -p §',
  'gh secret set NPM_TOKEN --body §',
  'echo § | docker login --password-stdin',
  'Cookie: theme=dark; session=§',
  'DB_PW=§',
  'STRIPE_SK=§',
  '| Name | Value |\n| DB_PASSWORD | § |',
  '|`API_TOKEN`|`§`|',
  'env:\n  - name: DB_PASSWORD\n    value: §\n  - name: DB_USER\n    value: ann2',
  '- name: "API_TOKEN"\r\n  value: "§"',
  '[{"name":"API_KEY","value":"§"}]',
  '{\n  "Name": "CLIENT_SECRET",\n  "Value": "§"\n}',
  '"{\\"key\\": \\"password\\", \\"value\\": \\"§\\"}"',
  '<add key="ApiKey" value="§" />',
  'aws ssm put-parameter --name /shop/DB_PASSWORD --value § --overwrite',
  'ParameterKey=DbPassword,ParameterValue=§ ParameterKey=Size',
  'sqlcmd -S db -U sa -P § -i shop.sql',
  'openssl rsa -passin pass:§ -in key.pem',
  'keytool -list -storepass § -v',
  'password:\n  §',
  '**API key:** `§`',
  '`DB_PASSWORD`: §',
  'A=1\\nTOKEN=§\\nB=2',
])('only the secret is hidden in %j', (text) => {
  expect(maskText(text.replace('§', SECRET))).toBe(text.replace('§', '***'));
});

test.for(['| password | § |', '|**DB_PASS**|`§`| staging |', '| ann | Secret | §     |'])(
  'a weak password in the row %j is hidden',
  (row) => {
    for (const word of ['hunter2', '2winter!', 'base4ever'])
      expect(maskText(row.replace('§', word))).toBe(row.replace('§', '***'));
  },
);

test.for([
  '| user | **Password** |\r\n|---|---|\r\n| ann | required |\r\n| bo | `§` |\r\n\r\n| cy | visible |',
  '| user | Passwords |\n|:-:|:-:|\n| ann | § |',
  'user | PWD (temp)\n-- | --\nann | §',
  '| user | dbPassword |\n| ---   | ---\t|\n| ann | ` § ` |',
  '| user | Default Password |\n|-|-|\n| ann | § |',
  ' user | db_password \n------+------\n ann  | §\n(1 row)',
  '+------+----------+\n| user | password |\n+------+----------+\n| ann | - |\n+------+----------+\n| bo | § |',
])('a weak password in the column of %j is hidden', (table) => {
  for (const word of ['hunter2', 'letmein', 'hun*ter22', 'pässwort1', '48151623', SECRET])
    expect(maskText(table.replace('§', word))).toBe(table.replace('§', '***'));
});

test('under another secret name, a column hides only what looks like a key', () => {
  const table = (cell) => `| service | API key |\n| --- | --- |\n| mail | ${cell} |\n| chat | OAuth2 |`;
  expect(maskText(table('aB3dE5fG7h'))).toBe(table('***'));
});

test.for([
  '| plan | Needs password | Password |\n|---|---|---|\n| free | sometimes | 2026-01-01 |\n| pro | Supported | 由管理员在后台设置 |',
  '| user | has_password |\n|---|---|\n| ann | enabled |',
  '| table | password |\n|---|---|\n| users | varchar64 |\n| admins | $DB_PASSWORD |\n| guests | not stored |',
  '| password | varchar(255) |',
  '| token | uint64 |',
  '| token | 128bit |',
  '| secret | required |',
  '| jwt | HS256-signed |',
  '| token | 3 days |',
  'echo $TOKEN | md5sum | cat',
  '| API_TOKEN | The token for the API |',
  'echo $API_TOKEN | sha256sum',
  'GSI1_SK=profile',
  'LANG=sk_SK ls',
])('nothing is hidden in %j', (text) => expect(maskText(text)).toBe(text));

test('a key that stands as the user of an address is hidden', () => {
  expect(maskText(`https://${'9f3a'.repeat(8)}@git.example/a ssh://git@git.example`)).toBe(
    'https://***@git.example/a ssh://git@git.example',
  );
});

test.for(['plumjar', '4711', 'p@ss&w(rd!', 'a,b.c', '"correct horse battery"', 'x1'.repeat(900)])(
  'a password of any form is hidden whole: %#',
  (password) => {
    expect(maskText(`DB_PASSWORD=${password} make`)).toMatch(/^DB_PASSWORD="?\*\*\*"? make$/);
  },
);

test('a quoted secret of several words is hidden on a command line', () => {
  expect(maskText(`APP_SECRET="plum jar" deploy --api-key 'plum jar'`)).toBe(`APP_SECRET="***" deploy --api-key '***'`);
});

test.for([
  'Use --token to sign in, or the --api-key option. --password <value> and --token TOKEN work too.',
  'The token is valid. The password is wrong: secret: nobody knows it.',
  'It uses Bearer authentication.',
  '--api-key\n    Chooses the account.\n- --token\n- --verbose',
  'DB_PASSWORD=$DB_PASSWORD API_KEY="${API_KEY}" TOKEN=$(cat token) PASSWORD_FILE=/run/secrets/db1 PWD=/home/ann2',
  'connect(password=password, api_key=os.environ["KEY"], token=self.token2, secret=pw)',
  'const token = await getToken(); const apiKey = config.apiKey; if (password == other) secret = base64(x);',
  'interface A { password: string; token: Token; secret: Uint8Array; apiKey?: string }',
  'max_tokens=4096 nextPageToken=a1b2c3d4 SORT_KEY=name token: 120 {"auth":"none","token":"the"}',
  'jwt:ann42x skill:secrets:rotate-v2 tools:auth:get_user_v2',
  'def open(name, pwd=None): COOKIE_OCTETS = /^[a-z0-9]+$/',
  '- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {}\n- name: API_KEY\n  value: ${API_KEY}',
  '{ name: "token", value: token }, <input name="password" value={draft} />, { key, value: row.value }',
  '--- PASS: TestSha256 (0.00s)',
  'npm_config_user_agent_name hf_hub_download_to_folder pk_customer_order_lines_id',
  'docker login --password-stdin registry1 && gh --no-auth status2 && mysql -p shop',
])('prose and code stay as they are: %j', (text) => {
  expect(maskText(text)).toBe(text);
});

test('a password in an address may hold an @', () => {
  expect(maskText('postgres://ann:p@ss7@db/shop')).toBe('postgres://ann:***@db/shop');
});

test('no text after a secret uncovers it, and masked JSON still parses', () => {
  const parts = [...LURES, 'TOKEN=', '--api-key', SECRET, '\\', "'", '\n', ': ', 'word'];
  const texts = fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((each) => each.join(''));
  const property = fc.property(texts, (text) => {
    expect(JSON.parse(maskedJsonText({ text, n: 1 }))).toEqual({ text: maskText(text), n: 1 });
    expect(maskText(`DB_PASSWORD=${SECRET} ${text}`)).toMatch(/^DB_PASSWORD=\*\*\* /);
  });
  fc.assert(property, { seed: 22, numRuns: 500 });
});

// A scan that grew with the square of these would outlast the test's time limit many times over.
test.for(['token=', 'token="', 'eyJ-', 'key', 'mysql ', 'password: a.', '--token ', 'sk-a-', 'secret=(', '?key=${'])(
  'a megabyte of %j is masked to its end',
  (piece) => {
    expect(maskText(`${piece.repeat(1e6 / piece.length)}\n.\nDB_PASSWORD=${SECRET}`)).toMatch(/DB_PASSWORD=\*\*\*$/);
  },
);

test.each([
  ['with line numbers', (line, n) => `${String(n + 1).padStart(6)}→${line}`],
  ["as grep's matches", (line, n) => `keys/id_rsa:${n + 1}:${line}`],
  ['in a diff', (line) => `-${line}\r`],
  ['with the headers of an encrypted one', (line, n) => (n === 1 ? `Proc-Type: 4,ENCRYPTED\n\n${line}` : line)],
])('a private key is masked %s', (_how, shown) => {
  const body = ['Ab3/'.repeat(16), 'Cd4+'.repeat(16), 'Qk9='];
  const key = ['-----BEGIN RSA PRIVATE KEY-----', ...body, '-----END RSA PRIVATE KEY-----', 'Done.'];
  const masked = maskText(key.map(shown).join('\n'));
  expect(masked).not.toMatch(/Ab3|Cd4|Qk9/);
  expect(masked).toMatch(/END RSA PRIVATE KEY[\s\S]*Done\./);
});
