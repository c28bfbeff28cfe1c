import { expect, onTestFinished } from 'vitest';
import { storeSettings } from '../../src/config/settings.ts';
import { openStore } from '../../src/store/store.ts';
import { tempDir } from './git-repo.ts';

export const settingsOf = (env) => storeSettings({ DATA_DIR: tempDir(), LEASE_SECONDS: '10', ...env });

export const sqlite = () => settingsOf({});

/** A store that is closed when the test ends, if not before. */
export async function openTestStore(settings = sqlite()) {
  const store = await openStore(settings, () => undefined);
  const closing = [];
  const close = () => {
    if (closing.length === 0) closing.push(store.close());
    return closing[0];
  };
  onTestFinished(close);
  return { ...store, close };
}

export const DONE = { ending: 'done', reason: 'done' };
export const QUICK = { kind: 'command', command: 'cancel', guidance: '', onPull: false };

export const jobIn = (repositoryId, installationId = 1) => ({
  kind: 'label',
  label: 'agent',
  installationId,
  repository: { id: repositoryId, owner: 'example', name: 'double' },
  number: 1,
  sender: 'maintainer',
  issue: { title: '', body: '' },
});

/** Starts each run and gives it to `act`, then ends it unless `act` says that it put it back. Resolves when idle. */
export function workWith({ dispatcher, runs }, concurrency, act) {
  const handle = async (id, lost) => {
    const run = await runs.start(id);
    if (run && !(await act(run, lost))) await runs.end(id, DONE, run.lease);
  };
  const faults = [];
  onTestFinished(() => expect(faults).toEqual([]));
  dispatcher.work({ concurrency, handle, onError: (error) => faults.push(error) });
  return dispatcher.idle();
}
