import { createHmac } from 'node:crypto';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { Probot } from 'probot';
import { expect, onTestFinished, test } from 'vitest';
import { createLogger } from '../../src/cli/logger.ts';
import { healthRoutes } from '../../src/http/health.ts';
import { listen } from '../../src/http/server.ts';
import { WEBHOOK_PATH, webhookRoutes } from '../../src/http/webhooks.ts';
import { openTestStore, sqlite } from '../support/stores.ts';

const SECRET = 'the-webhook-secret';
const PAYLOAD = '{ "zen":  "Größe 😀" }\n';
const NATIVE = [Request, Response];

async function startServer() {
  const { db, runs } = await openTestStore(sqlite());
  const log = createLogger(process.env.TEST_LOG ?? 'silent', []);
  const probot = new Probot({ githubToken: 'unused', secret: SECRET, log });
  await probot.ready();
  const routes = [healthRoutes(db, () => 0), webhookRoutes({ probot, bot: 'app[bot]', runs, log })];
  const { url, close } = await listen({ host: '127.0.0.1', port: 0 }, routes, log);
  onTestFinished(close);
  /** Posts `body` with the signature of `PAYLOAD`. */
  const deliver = async (body) => {
    const signature = `sha256=${createHmac('sha256', SECRET).update(PAYLOAD).digest('hex')}`;
    const headers = { 'x-github-event': 'ping', 'x-github-delivery': 'one', 'x-hub-signature-256': signature };
    return (await fetch(url + WEBHOOK_PATH, { method: 'POST', headers, body, duplex: 'half' })).status;
  };
  return { url, deliver };
}

const chunked = (body) => new Blob([body]).stream();

test.each([
  ['with its length', String],
  ['in chunks', chunked],
])('a delivery that is sent %s is checked on its exact bytes, and has a limit', async (_, send) => {
  const { deliver } = await startServer();
  expect(await deliver(send(PAYLOAD))).toBe(200);
  expect(await deliver(send(PAYLOAD.trim()))).toBe(400);
  expect(await deliver(send(`\ufeff${PAYLOAD}`))).toBe(400);
  expect(await deliver(send(' '.repeat(26 * 2 ** 20)))).toBe(413);
  expect(await deliver(send(PAYLOAD))).toBe(200);
});

test('a path may end in a slash, HEAD is answered like GET, and any other method is not found', async () => {
  const { url } = await startServer();
  const status = async (method, path) => (await fetch(url + path, { method })).status;
  expect(await status('GET', '/healthz/')).toBe(200);
  expect(await status('HEAD', '/healthz')).toBe(200);
  expect(await status('POST', '/healthz')).toBe(404);
  expect(await status('GET', WEBHOOK_PATH)).toBe(404);
});

test('a health check needs no Host header', async () => {
  const { url } = await startServer();
  const socket = connect(new URL(url).port, '127.0.0.1');
  socket.write('GET /healthz HTTP/1.0\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200 /);
});

test("serving leaves Node's own Request and Response in place for the SDKs", async () => {
  await startServer();
  expect([Request, Response]).toEqual(NATIVE);
});
