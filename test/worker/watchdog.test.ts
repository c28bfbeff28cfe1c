import { expect, test } from 'vitest';
import { Watchdog } from '../../src/worker/watchdog.ts';

test('a run is stuck from two minutes after it was told to stop until it does', async () => {
  const watchdog = new Watchdog(async (id) => id === 'cancelled');
  const [held, lost, work] = [new AbortController().signal, AbortSignal.abort(), Promise.withResolvers()];
  const watching = Object.entries({ busy: held, cancelled: held, 'taken over': lost }).map(([id, signal]) =>
    watchdog.watch(id, signal, work.promise),
  );
  await watchdog.look(0);
  await watchdog.look(100_000);
  expect(watchdog.stuck(120_000)).toEqual([]);
  expect(watchdog.stuck(120_001)).toEqual(['cancelled', 'taken over']);
  work.resolve();
  await Promise.all(watching);
  expect(watchdog.stuck(120_001)).toEqual([]);
});
