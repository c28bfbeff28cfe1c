#!/usr/bin/env node
// This file and those in setup/ run before anything is installed, on Node 20: plain JavaScript and built-in modules only.
import module from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isCheckout, ROOT } from './setup/layout.js';
import { ensureNode } from './setup/node.js';
import { ensurePackages } from './setup/packages.js';
import { ensurePrograms } from './setup/programs.js';
import { explain, orExit } from './setup/setup-error.js';

const args = process.argv.slice(2);
const onlyAsks = args.length === 0 || args[0] === 'help' || args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg));

await orExit(async () => {
  await ensureNode();
  if (isCheckout) await ensurePackages({ dev: false });
  if (onlyAsks) return;
  // `doctor` is for installations that lack something.
  if (args[0] === 'doctor') await ensurePrograms().catch(explain);
  else await ensurePrograms();
});

module.enableCompileCache();
const { emitWarning } = process;
process.emitWarning = (warning, ...rest) => {
  if (!/^Type Stripping/.test(warning)) emitWarning(warning, ...rest);
};

const { main } = await import(pathToFileURL(join(ROOT, isCheckout ? 'src/cli/main.ts' : 'dist/cli/main.js')).href);
process.exitCode = await main(args);
