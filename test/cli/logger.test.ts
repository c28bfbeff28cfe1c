import { expect, onTestFinished, test, vi } from 'vitest';
import { createLogger, faultLogger } from '../../src/cli/logger.ts';
import { listSecrets } from '../../src/config/settings.ts';
import { postgresFault } from '../../src/store/fault.ts';

function logWith(env) {
  const write = vi.spyOn(process.stdout, 'write').mockImplementation(() => true);
  onTestFinished(() => write.mockRestore());
  return {
    log: createLogger('info', listSecrets(env)),
    entries: () => write.mock.calls.map(([line]) => JSON.parse(line)),
  };
}

test("a line is JSON with its run's id, and holds no secret in any form", () => {
  const password = 'p@ss "word" \\ 1';
  const DATABASE_URL = `postgres://user:${encodeURIComponent(password)}@db/patchproof`;
  const { log, entries } = logWith({ DATABASE_URL, WEBHOOK_SECRET: 'a webhook secret' });
  const err = Object.assign(new Error(`No way in with ${password}`), { client: { password: 'short' } });
  log.child({ run: 'the-run' }).error({ err }, `${DATABASE_URL} ${encodeURIComponent(password)} a webhook secret`);
  expect(entries()).toMatchObject([
    { run: 'the-run', msg: '[redacted] [redacted] [redacted]', err: { message: 'No way in with [redacted]' } },
  ]);
  expect(JSON.stringify(entries())).not.toMatch(/p@ss|short/);
});

test('a fault that lasts is logged once, with its remedy', () => {
  const { log, entries } = logWith({});
  const report = faultLogger(log, 'The queue met a fault.');
  for (let poll = 0; poll < 3; poll++) report(postgresFault(new AggregateError([new Error('refused')])));
  expect(entries()).toMatchObject([{ msg: expect.stringMatching(/cannot be used: refused\. Check DATABASE_URL/) }]);
});

test("a relay's channel is not logged, as given or in normal form", () => {
  const WEBHOOK_PROXY_URL = 'https://Relay.example.com/a-channel/';
  const { log, entries } = logWith({ WEBHOOK_PROXY_URL });
  log.info(`Forwarding ${WEBHOOK_PROXY_URL} and https://relay.example.com/a-channel`);
  expect(entries()).toMatchObject([{ msg: 'Forwarding [redacted] and [redacted]' }]);
});
