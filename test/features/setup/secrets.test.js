import { expect, test } from 'vitest';
import { mayBeSecret, secretsIn, variableMayBeSecret } from '../../../src/features/setup/withheld-values.ts';

test.for([
  ['PGPASS', 'swordfish'],
  ['MYSQL_PW', 'tiger'],
  ['CARD_PIN', '1234'],
  ['ACME', 'Tr0ub4dor&3'],
  ['ACME', 'correct-horse-battery'],
  ['ACME', 'пароль'],
  ['ACCOUNT', '48151623'],
  ['BASE_URL', 'https://example.com/mcp?t=abc'],
  ['OPENAPI_MCP_HEADERS', '{"X-Team": "open sesame"}'],
])('the variable %s=%s may be a secret, also among the arguments of docker', ([name, value]) => {
  expect([variableMayBeSecret(value, name), mayBeSecret(`${name}=${value}`)]).toEqual([true, true]);
});

test.for([
  ['LOG_LEVEL', 'DEBUG'],
  ['AWS_REGION', 'eu-west-1'],
  ['GITHUB_TOOLSETS', 'repos,issues'],
  ['READ_ONLY', 'True'],
  ['WORKERS', '16'],
  ['VAULT', '~/My Notes'],
  ['VAULT', 'C:\\notes'],
  ['JIRA_URL', 'https://acme.example.com/jira'],
])('the variable %s=%s is a setting', ([name, value]) => {
  expect(variableMayBeSecret(value, name)).toBe(false);
});

test('a value that only refers to a secret is shown, and one with a secret beside the reference is not', () => {
  const shown = { A_KEY: '${A}', B_KEY: '${env:B}', C_KEY: '$C', D_KEY: '${input:api-key}', TARE_P_E: '{file:~/e}' };
  const hidden = { F_KEY: '${F:-tiger}', G_KEY: '${USER}:tiger', H_KEY: '$tiger', TARE_P_I: 'tiger' };
  const headers = { Authorization: 'Bearer ${TOKEN}' };
  expect(secretsIn({ env: { ...shown, ...hidden }, headers })).toEqual(Object.values(hidden));
});
