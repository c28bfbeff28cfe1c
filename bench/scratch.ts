import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeTree } from '../src/workspace/remove-tree.ts';

export async function inScratch<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'patchproof-bench-'));
  try {
    return await work(dir);
  } finally {
    await removeTree(dir);
  }
}
