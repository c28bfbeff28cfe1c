import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { say } from './setup-error.js';

/** Lets one of several first commands do an installation. The lock is a link, since it names its owner atomically. */
export async function exclusively(lock, work) {
  for (let waited = false; !tryLock(lock); ) {
    const owner = readOwner(lock);
    if (owner === undefined) continue;
    if (owner === process.pid || !isAlive(owner)) {
      rmSync(lock, { force: true });
      continue;
    }
    if (!waited) say(`Waiting for process ${owner}, which holds ${lock}.`);
    waited = true;
    await sleep(200);
  }
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function tryLock(lock) {
  try {
    symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function readOwner(lock) {
  try {
    return Number(readlinkSync(lock));
  } catch (error) {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  }
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}
