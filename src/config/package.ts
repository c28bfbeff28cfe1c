import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const manifest = fileURLToPath(import.meta.resolve('patchproof/package.json'));

/** Where Patchproof itself is installed: a checkout or a package. */
export const PACKAGE_ROOT = dirname(manifest);
export const VERSION: string = JSON.parse(readFileSync(manifest, 'utf8')).version;
