import { afterAll } from 'vitest';
import { startCluster } from './cluster.ts';
import { settingsOf } from './stores.ts';

/** One PostgreSQL server for a test file, started on first use. */
export function usePostgres() {
  const started = [];
  const cluster = () => {
    if (started.length === 0) started.push(startCluster());
    return started[0];
  };
  afterAll(() => Promise.all(started.map(async (starting) => (await starting).remove())));
  /** The URL of a new, empty database. */
  const url = async () => (await cluster()).createDatabase();
  return { cluster, url, settings: async () => settingsOf({ DATABASE_URL: await url() }) };
}
