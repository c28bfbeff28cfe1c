import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { SandboxFolders } from './sandbox.ts';

/** Makes the empty folders of a place for commands. */
export function createSandboxFolders(root: string, readable: string[]): SandboxFolders {
  const folders = { dir: join(root, 'repo'), home: join(root, 'home'), state: join(root, 'state') };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  return { ...folders, readable, layers: [], env: {} };
}
