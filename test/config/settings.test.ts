import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEnvFile, saveCredentials, withSavedCredentials } from '../../src/config/data-dir.ts';
import {
  appCredentials,
  machineSettings,
  modelSettings,
  serverSettings,
  storeSettings,
} from '../../src/config/settings.ts';
import { VARIABLE_NAMES } from '../../src/config/variables.ts';
import { tempDir } from '../support/git-repo.ts';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const pem = privateKey.export({ type: 'pkcs1', format: 'pem' });
const app = { APP_ID: '1', WEBHOOK_SECRET: 'secret' };
const priced = (price) => ({ ANTHROPIC_API_KEY: 'k', MODEL_PRICES: JSON.stringify({ model: price }) });

test('a private key may be multi-line, escaped, on one line, in base64 or a path', () => {
  const path = join(tempDir(), 'key.pem');
  writeFileSync(path, pem.replaceAll('\n', '\r\n'));
  const forms = [pem, pem.replaceAll('\n', '\\n'), pem.replaceAll('\n', ' '), btoa(pem)].map((PRIVATE_KEY) => ({
    PRIVATE_KEY,
  }));
  for (const form of [...forms, { PRIVATE_KEY_PATH: path }]) {
    expect(appCredentials({ ...app, ...form }).privateKey).toBe(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }
});

test.each([
  [appCredentials, { ...app, PRIVATE_KEY: pem.slice(0, 200) }, 'does not hold an RSA private key'],
  [appCredentials, { ...app, PRIVATE_KEY_PATH: '/missing.pem' }, 'PRIVATE_KEY_PATH cannot be read'],
  [appCredentials, app, 'Neither PRIVATE_KEY nor PRIVATE_KEY_PATH'],
  [serverSettings, { PORT: 'eighty' }, 'PORT must be a port number'],
  [serverSettings, { PORT: '-1' }, 'PORT must be a port number'],
  [serverSettings, { PORT: '80.5' }, 'PORT must be a port number'],
  [serverSettings, { GITHUB_WRITE_SPACING: '0' }, 'GITHUB_WRITE_SPACING must be on or off'],
  [machineSettings, { REGISTRIES: '*' }, 'REGISTRIES must be hosts'],
  [machineSettings, { REGISTRIES: 'example.com/npm' }, 'REGISTRIES must be hosts'],
  [serverSettings, { GHE_HOST: 'https://example.com' }, 'GHE_HOST must be a host name'],
  [serverSettings, { ALLOWED_OWNERS: ' , ' }, 'ALLOWED_OWNERS must be logins'],
  [serverSettings, { MAX_DAILY_USD: '$5' }, 'MAX_DAILY_USD must be a number'],
  [storeSettings, { DATABASE_URL: 'mysql://db/patchproof' }, 'DATABASE_URL must be a URL such as postgres://'],
  [storeSettings, { DATABASE_URL: 'postgres://user:a/b@db/patchproof' }, 'in the password percent-encoded'],
  [machineSettings, { SANDBOX: 'false' }, 'SANDBOX must be on or off'],
  [modelSettings, priced(3), 'MODEL_PRICES must be JSON such as'],
  [modelSettings, priced({ input: -4, output: 20, cacheRead: 0 }), 'MODEL_PRICES must be'],
  [modelSettings, priced({ input: 4, output: 20, cacheRead: 0, cacheWrite: 9 }), 'MODEL_PRICES must be'],
])('a bad variable is named (%#)', (read, env, message) => {
  expect(() => read(env)).toThrow(message);
});

test('kept credentials fill in what the environment leaves unset or empty', () => {
  const DATA_DIR = tempDir();
  saveCredentials(DATA_DIR, { APP_ID: '1', WEBHOOK_SECRET: 'kept#with=signs', PUBLIC_URL: undefined });
  expect(withSavedCredentials({ DATA_DIR, APP_ID: '2', WEBHOOK_SECRET: '' })).toEqual({
    DATA_DIR,
    APP_ID: '2',
    WEBHOOK_SECRET: 'kept#with=signs',
  });
});

test.each([
  [undefined, 'https://api.github.com'],
  ['github.example.com:8443', 'https://github.example.com:8443/api/v3'],
  ['example.ghe.com', 'https://api.example.ghe.com'],
])('GHE_HOST=%s has its API at %s', (GHE_HOST, apiUrl) => {
  expect(serverSettings({ GHE_HOST }).apiUrl).toBe(apiUrl);
});

test('a registry may be given by its URL', () => {
  const REGISTRIES = 'https://NPM.example.com/npm/, http://localhost:4873 *.example.org,[::1]:8080';
  const hosts = ['npm.example.com', 'localhost:4873', '*.example.org', '[::1]:8080'];
  expect(machineSettings({ REGISTRIES }).registries).toEqual(hosts);
});

test('the data folder does not move with the working folder', () => {
  expect(machineSettings({ XDG_DATA_HOME: '/data' }).dataDir).toBe('/data/patchproof');
  expect(machineSettings({ XDG_DATA_HOME: 'data' }).dataDir).toBe(machineSettings({}).dataDir);
});

test('a .env file keeps its first variable behind a byte-order mark, and a folder is no such file', () => {
  const dir = tempDir();
  writeFileSync(join(dir, '.env'), '\uFEFFMAX_DAILY_USD=20\r\nPORT=80\r\n');
  expect(readEnvFile(join(dir, '.env'))).toEqual({ MAX_DAILY_USD: '20', PORT: '80' });
  expect(readEnvFile(dir)).toEqual({});
});

test('the docs list every variable, and no other', () => {
  const page = readFileSync(new URL('../../docs/environment.md', import.meta.url), 'utf8');
  const listed = page.match(/^\| `.*?\|/gm).flatMap((cell) => cell.match(/[A-Z_]+/g));
  expect(listed.sort()).toEqual(VARIABLE_NAMES.toSorted());
});
