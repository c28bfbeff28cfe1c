import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Removes a folder that commands wrote to. They may leave read-only folders behind, as Go's module cache does. */
export async function removeTree(dir: string): Promise<void> {
  try {
    await rm(dir, { recursive: true, force: true, maxRetries: 2 });
  } catch {
    await unlock(dir);
    await rm(dir, { recursive: true, force: true, maxRetries: 2 });
  }
}

async function unlock(dir: string): Promise<void> {
  // A failed `rm` may still be deleting other branches of the tree, so folders can vanish here.
  const entries = await chmod(dir, 0o700)
    .then(() => readdir(dir, { withFileTypes: true }))
    .catch(() => []);
  for (const entry of entries) if (entry.isDirectory()) await unlock(join(dir, entry.name));
}
