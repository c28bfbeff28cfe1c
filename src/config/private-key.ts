import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { decodeText } from './decode.ts';
import { errorMessage, UserError } from './user-error.ts';

const REMEDY =
  "Generate a private key on the App's settings page. Give the file's path as PRIVATE_KEY_PATH, or its content as PRIVATE_KEY.";

/** The App's key as clean PEM, from a path or from text that is multi-line, escaped, on one line or in base64. */
export function readPrivateKey(text: string | undefined, path: string | undefined): string {
  const given = text ?? (path && readKeyFile(path));
  if (given === undefined) throw new UserError('Neither PRIVATE_KEY nor PRIVATE_KEY_PATH is set.', REMEDY);
  const pem = given.includes('-----') ? given : Buffer.from(given, 'base64').toString();
  const [, label, body = ''] = /-----BEGIN ([A-Z ]+)-----([^-]+)-----END/.exec(pem) ?? [];
  try {
    const key = createPrivateKey(`-----BEGIN ${label}-----\n${body.replace(/\\[rn]|\s/g, '')}\n-----END ${label}-----`);
    if (key.asymmetricKeyType === 'rsa') return key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    // OpenSSL's own message says nothing that helps.
  }
  throw new UserError(`${text ? 'PRIVATE_KEY' : `The file ${path}`} does not hold an RSA private key.`, REMEDY);
}

function readKeyFile(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new UserError(`PRIVATE_KEY_PATH cannot be read: ${errorMessage(error)}`, REMEDY);
  }
}
