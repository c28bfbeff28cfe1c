import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadEnvironment } from '../../src/config/data-dir.ts';
import { mistakesInEnvFile, mistakesInEnvironment, parseEnvFile } from '../../src/config/env-file.ts';
import { tempDir } from '../support/git-repo.ts';

const said = (mistakes) => mistakes.map(({ detail, remedy }) => `${detail} ${remedy}`);

test.each([
  ['MAX_DAILY_USDD=25', /MAX_DAILY_USDD is not a variable.*meant MAX_DAILY_USD,/],
  ['max_daily_usd=25', /max_daily_usd is not a variable.*meant MAX_DAILY_USD,/],
  ['maxDailyUsd=25', /maxDailyUsd .*meant MAX_DAILY_USD,/],
  ['export MAX-DAILY-USD="25"', /MAX-DAILY-USD .*meant MAX_DAILY_USD,/],
  ['ANTHROPIC_APIKEY=hunter2', /meant ANTHROPIC_API_KEY,/],
  ['DAILY_LIMIT=25', /DAILY_LIMIT is not a variable.*docs\/environment\.md/],
  ['MAX_DAILY_USD: 25', /MAX_DAILY_USD is not set.*MAX_DAILY_USD=VALUE/],
  ['DAILY_LIMIT: 25', /DAILY_LIMIT is not set/],
  ['WEBHOOK_SECRET: hunter2==', /WEBHOOK_SECRET=VALUE/],
  ['MAX_DAILY_USD 25', /MAX_DAILY_USD=VALUE/],
  ['MAX_DAILY_USD', /MAX_DAILY_USD=VALUE/],
  ['set MAX_DAILY_USD=25', /MAX_DAILY_USD=VALUE/],
  ['$env:MAX_DAILY_USD = 25', /MAX_DAILY_USD=VALUE/],
  ['  - MAX_DAILY_USD=25', /MAX_DAILY_USD=VALUE/],
  ['"MAX_DAILY_USD"=25', /MAX_DAILY_USD=VALUE/],
  ['MAX_DAILY_USD\u200b=25', /MAX_DAILY_USD=VALUE/],
  ['hunter2', /this is no assignment/],
  ['hunter2==', /this is not a variable/],
  ['sk-ant-hunter2Xy=z', /this is not a variable/],
  ['WEBHOOK_SECRET=hunter2#hunter2', /WEBHOOK_SECRET is cut off at a #/],
  ['WEBHOOK_SECRET="hunter2', /WEBHOOK_SECRET has a quote that is never closed/],
  ['WEBHOOK_SECRET="hunter2"hunter2"', /WEBHOOK_SECRET ends at its closing quote/],
  ['WEBHOOK_SECRET="hunter2\nMAX_DAILY_USD="25"', /MAX_DAILY_USD is not set.*value of WEBHOOK_SECRET/],
  ['WEBHOOK_SECRET=hunter2 MAX_DAILY_USD=25', /MAX_DAILY_USD is not set.*value of WEBHOOK_SECRET/],
  ['MAX_DAILY_USD=25\nMAX_DAILY_USD=', /MAX_DAILY_USD is ignored here, as line 4 sets it again/],
])('%j is named with its line and remedy, shows no value, and spoils no other line', (text, message) => {
  const file = `PORT=80\n\n${text}\nHOST=here\n`;
  const messages = said(mistakesInEnvFile(file));
  expect(messages).toEqual([expect.stringMatching(message)]);
  expect(messages[0]).toMatch(/^\.env, line 3: /);
  expect(messages[0]).not.toMatch(/hunter2|25/);
  expect(parseEnvFile(file)).toMatchObject({ PORT: '80', HOST: 'here' });
});

test.each(['\n', '\r\n', '\r'])('every usual form is read without a complaint, with the line ending %j', (ending) => {
  const file = [
    '# PORT: 80',
    'export MAX_DAILY_USD=25 # or PORT=80',
    "  WEBHOOK_SECRET = 'a#b: c' # kept",
    'PUBLIC_URL= ',
    'PRIVATE_KEY="-----BEGIN',
    'abc==',
    '-----END"',
    'export\tHOST="a\\nb"',
    'MODEL_PRICES={"m": {"input": 1}}',
  ].join(ending);
  expect(mistakesInEnvFile(file)).toEqual([]);
  expect(parseEnvFile(file)).toEqual({
    MAX_DAILY_USD: '25',
    WEBHOOK_SECRET: 'a#b: c',
    PUBLIC_URL: '',
    PRIVATE_KEY: '-----BEGIN\nabc==\n-----END',
    HOST: 'a\nb',
    MODEL_PRICES: '{"m": {"input": 1}}',
  });
});

test("other programs' variables, and those that MCP servers are given, are kept without a complaint", () => {
  const names =
    'https_proxy NO_PROXY PGHOST PGPORT POSTGRES_PASSWORD COMPOSE_PROFILES NODE_EXTRA_CA_CERTS ANTHROPIC_LOG TZ';
  const variables = Object.fromEntries([...names.split(' '), 'TRACKER_KEY'].map((name) => [name, 'x']));
  const [path, MCP_CONFIG] = [join(tempDir(), '.env'), join(tempDir(), 'mcp.yml')];
  writeFileSync(path, Object.keys(variables).join('=x\n').concat('=x'));
  writeFileSync(MCP_CONFIG, `mcpServers: { tracker: { env: { KEY: "\${TRACKER_KEY}" } } }`);
  expect(loadEnvironment(path, { MCP_CONFIG })).toEqual({ env: { ...variables, MCP_CONFIG }, mistakes: [] });
});

test("a near miss is named in the environment too, where other programs' variables are left alone", () => {
  const env = { MAX_DAILY_USDD: '25', HOSTNAME: 'x', POST: 'x', DATA_DIRS: 'x', EDITOR: 'x', MAX_RUN_USD: '1' };
  expect(said(mistakesInEnvironment(env))).toEqual([expect.stringMatching(/^MAX_DAILY_USDD .*meant MAX_DAILY_USD,/)]);
});
