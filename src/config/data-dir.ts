import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { decodeText } from './decode.ts';
import { type Mistake, mistakesInEnvFile, mistakesInEnvironment, parseEnvFile } from './env-file.ts';
import { mcpVariables } from './mcp.ts';
import { type Env, machineSettings, withoutBlanks } from './settings.ts';
import { errorMessage, UserError } from './user-error.ts';

const FILE = 'credentials.env';

/** The environment, over whatever first-run set-up kept in the data folder. */
export function withKeptCredentials(env: Env): Env {
  const given = withoutBlanks(env);
  const kept = readEnvFile(join(machineSettings(env).dataDir, FILE));
  // A key given by path must not lose to a kept one given as text.
  if (given.PRIVATE_KEY_PATH) delete kept.PRIVATE_KEY;
  return { ...kept, ...given };
}

/** The variables of `serve` and `doctor`: the process's own over those of a `.env` file. And what is wrong with them. */
export function loadEnvironment(path: string, own: Env): { env: Env; mistakes: Mistake[] } {
  const text = readText(path);
  const [inFile, given] = [parseEnvFile(text), withoutBlanks(own)];
  const env = { ...inFile, ...given };
  return { env, mistakes: [...mistakesInEnvFile(text, mcpVariables(env)), ...mistakesInEnvironment(given)] };
}

export function readEnvFile(path: string): Env {
  return parseEnvFile(readText(path));
}

/** A folder counts as no file: `.env` is a common name for a Python environment. */
function readText(path: string): string {
  if (!existsSync(path) || statSync(path).isDirectory()) return '';
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new UserError(`${path} cannot be read: ${errorMessage(error)}`, 'Let the user who runs Patchproof read it.');
  }
}

/** Returns the file's path. GitHub shows an App's key only once, so the write is flushed and atomic. */
export function keepCredentials(dataDir: string, variables: Env): string {
  const path = join(dataDir, FILE);
  const lines = Object.entries(withoutBlanks(variables)).map(([name, value]) => `${name}='${value}'\n`);
  writeFileSync(`${path}.new`, lines.join(''), { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return path;
}

export function makeDataDir(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new UserError(`The data folder cannot be used: ${errorMessage(error)}`, 'Set DATA_DIR to a writable folder.');
  }
}
