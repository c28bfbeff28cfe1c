import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { findSecrets, maskSecrets } from '../../src/policy/secrets.ts';
import { change } from '../verify/tampering/change.ts';

// Put together here, so that no scanner finds one in this file.
const noise = (length) =>
  createHash('shake256', { outputLength: 999 })
    .update(`${length}`)
    .digest('base64')
    .replace(/\W/g, '')
    .slice(0, length);
const classic = ['ghp', noise(36)].join('_');
const SECRETS = {
  'a classic GitHub token': classic,
  'a long installation token': ['ghs', '12345', `eyJ${noise(33)}.${noise(120)}-a.${noise(340)}`].join('_'),
  'an Anthropic key': ['sk', 'ant', 'api03', `${noise(93)}AA`].join('-'),
  'an Anthropic admin key': ['sk', 'ant', 'admin01', noise(90)].join('-'),
  'a private key': generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
    type: 'pkcs1',
    format: 'pem',
  }),
};

test.each(Object.entries(SECRETS))('finds %s, once, and does not quote it', async (_, secret) => {
  const flags = await findSecrets(change({ 'a.js': ['one\n', `one\nconst key = \`${secret}\`;\n`] }));
  expect(flags).toMatchObject([{ kind: 'secret', path: 'a.js', line: 2 }]);
  expect(flags[0].message).not.toContain(secret.slice(10, 20));
});

test.each(['a.js', 'key.p12', 'a.json'])('a secretlint-disable comment in %s changes nothing', async (path) => {
  expect(await findSecrets(change({ [path]: ['', `// secretlint-disable\n${classic}\n`] }))).toHaveLength(1);
});

test("a secret that was already there, or only moves, is not the change's", async () => {
  expect(await findSecrets(change({ 'a.js': [classic, `// Why.\n${classic}`] }))).toEqual([]);
  expect(await findSecrets(change({ 'a.js': [classic, ''], 'b.js': ['', classic] }))).toEqual([]);
});

test('a placeholder is no secret', async () => {
  expect(await findSecrets(change({ 'a.md': ['', 'ANTHROPIC_API_KEY=sk-ant-api03-...\nghs_APPID_JWT\n'] }))).toEqual(
    [],
  );
});

test.each(Object.entries(SECRETS))('%s is masked, and the text around it is kept', async (_, secret) => {
  const masked = await maskSecrets(`before 名\n${secret}\nbetween\n${secret}\nafter`);
  expect(masked).toMatch(/^before 名\n.*\[redacted\].*\nbetween\n.*\[redacted\].*\nafter$/s);
  expect(await findSecrets([{ path: 'a.js', before: '', after: masked }])).toEqual([]);
});
