#!/usr/bin/env node
// This file and those in setup/ run before anything is installed, on Node 20: plain JavaScript and built-in modules only.
import { readFileSync, statSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import util from 'node:util';
import { flagsLacking, SERVER_HEAP } from './setup/heap.js';
import { isCheckout, ROOT } from './setup/layout.js';
import { ensureNode } from './setup/node.js';
import { ensurePackages } from './setup/packages.js';
import { ensurePrograms } from './setup/programs.js';
import { explain, orExit } from './setup/setup-error.js';

const args = process.argv.slice(2);
const onlyAsks = args.length === 0 || args[0] === 'help' || args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg));

await orExit(async () => {
  await ensureNode(args[0] === 'serve' ? flagsLacking(SERVER_HEAP) : []);
  if (isCheckout) await ensurePackages({ dev: false });
  if (onlyAsks) return;
  const hasSettings = args[0] === 'serve' && statSync('.env', { throwIfNoEntry: false })?.isFile();
  const settings = hasSettings ? util.parseEnv(new TextDecoder().decode(readFileSync('.env'))) : {};
  const programs = ensurePrograms(process.env.SANDBOX || settings.SANDBOX);
  // `doctor` is for installations that lack something.
  await (args[0] === 'doctor' ? programs.catch(explain) : programs);
});

module.enableCompileCache();
const { emitWarning } = process;
process.emitWarning = (warning, ...rest) => {
  if (!/^Type Stripping/.test(warning)) emitWarning(warning, ...rest);
};

const entry = isCheckout ? 'src/cli/main.ts' : 'dist/src/cli/main.js';
const { main } = await import(pathToFileURL(join(ROOT, entry)).href);
process.exitCode = await main(args);
