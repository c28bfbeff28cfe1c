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

const CREDENTIALS_FILE = 'credentials.env';

/** The environment, with the credentials that first-run set-up saved filling in what it lacks. */
export function withSavedCredentials(env: Env): Env {
  const given = withoutBlanks(env);
  const saved = readEnvFile(join(machineSettings(env).dataDir, CREDENTIALS_FILE));
  // A key given by path must override a saved one.
  if (given.PRIVATE_KEY_PATH) delete saved.PRIVATE_KEY;
  return { ...saved, ...given };
}

/** The variables of `serve` and `doctor`, and the mistakes in them. The process's own override the `.env` file's. */
export function loadEnvironment(path: string, own: Env): { env: Env; mistakes: Mistake[] } {
  const text = readText(path);
  const [inFile, given] = [parseEnvFile(text), withoutBlanks(own)];
  const env = { ...inFile, ...given };
  return { env, mistakes: [...mistakesInEnvFile(text, mcpVariables(env)), ...mistakesInEnvironment(given)] };
}

export function readEnvFile(path: string): Env {
  return parseEnvFile(readText(path));
}

/** A file's text, or '' if there is none. A folder counts as none, since `.env` is often a Python environment. */
function readText(path: string): string {
  if (!existsSync(path) || statSync(path).isDirectory()) return '';
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new UserError(`${path} cannot be read: ${errorMessage(error)}`, 'Let the user who runs Patchproof read it.');
  }
}

/** Saves the App's credentials durably, since GitHub shows a key only once, and returns the file's path. */
export function saveCredentials(dataDir: string, variables: Env): string {
  const path = join(dataDir, CREDENTIALS_FILE);
  const lines = Object.entries(withoutBlanks(variables)).map(([name, value]) => `${name}='${value}'\n`);
  writeFileSync(`${path}.new`, lines.join(''), { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return path;
}

/** Creates the data folder if need be, and checks that it can be written. */
export function makeDataDir(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new UserError(`The data folder cannot be used: ${errorMessage(error)}`, 'Set DATA_DIR to a writable folder.');
  }
}
