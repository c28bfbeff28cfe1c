// Runs a development tool, such as `vitest run`, or one of the project's scripts, having installed whatever a fresh clone lacks.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../bin/setup/layout.js';
import { ensureNode } from '../bin/setup/node.js';
import { ensurePackages } from '../bin/setup/packages.js';
import { ensurePrograms } from '../bin/setup/programs.js';
import { orExit, SetupError } from '../bin/setup/setup-error.js';

const TOOLS = ['vitest', 'biome', 'tsc'];
const [tool, ...args] = process.argv.slice(2);
const isScript = /\.[jt]s$/.test(tool ?? '');

await orExit(async () => {
  if (!isScript && !TOOLS.includes(tool))
    throw new SetupError(`Unknown tool: ${tool}.`, `Name one of ${TOOLS.join(', ')}.`);
  await ensureNode();
  await ensurePackages({ dev: true });
  if (isScript || tool === 'vitest') await ensurePrograms();
});

// Loaded into this process, since the tool's own first line would pick the Node on PATH.
const entry = realpathSync(join(ROOT, isScript ? '' : 'node_modules/.bin', tool));
process.argv = [process.execPath, entry, ...args];
await import(pathToFileURL(entry).href);
