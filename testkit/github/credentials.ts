import { generateKeyPair, randomBytes, verify } from 'node:crypto';
import { promisify } from 'node:util';
import { z } from 'zod';
import type { Permissions, RepoRecord } from './records.ts';
import { Refusal } from './refusal.ts';

const TOKEN_LIFETIME_MS = 60 * 60_000;
const JWT_LIFETIME_S = 10 * 60;

export interface KeyPair {
  publicKey: string;
  privateKey: string;
}

export interface InstallationToken {
  token: string;
  installationId: number;
  permissions: Permissions;
  /** Full names. Absent: all of the installation's. */
  repositories?: string[];
  expiresAt: number;
  revoked: boolean;
}

let keyPair: Promise<KeyPair> | undefined;

/** The App's keys. One pair serves the whole process, because making one is most of the cost of starting. */
export function sharedKeyPair(): Promise<KeyPair> {
  keyPair ??= promisify(generateKeyPair)('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
  });
  return keyPair;
}

const claims = z.object({ iss: z.coerce.string(), iat: z.int(), exp: z.int() });

/**
 * Refuses a JWT that GitHub would refuse. It goes by the real time: the App signs with its own clock, which a test does
 * not advance.
 */
export function verifyAppJwt(jwt: string, publicKey: string, appId: number): void {
  const [header = '', payload = '', signature = ''] = jwt.split('.');
  if (!verify('RSA-SHA256', Buffer.from(`${header}.${payload}`), publicKey, Buffer.from(signature, 'base64url'))) {
    throw new Refusal(401, 'A JSON web token could not be decoded');
  }
  const parsed = claims.safeParse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
  const now = Date.now() / 1000;
  if (!parsed.success || parsed.data.iat > now || parsed.data.exp <= now || parsed.data.exp > now + JWT_LIFETIME_S) {
    throw new Refusal(401, "The claims 'iat' and 'exp' must span the present and end within ten minutes");
  }
  if (parsed.data.iss !== String(appId)) throw new Refusal(404, 'Integration not found');
}

export function mintToken(
  appId: number,
  now: number,
  scope: Omit<InstallationToken, 'token' | 'expiresAt' | 'revoked'>,
): InstallationToken {
  const parts = [
    Buffer.from(JSON.stringify({ alg: 'ES256', typ: 'JWT' })),
    Buffer.from(JSON.stringify({ aud: 'installation', jti: randomBytes(120).toString('hex') })),
    randomBytes(64),
  ];
  const token = `ghs_${appId}_${parts.map((part) => part.toString('base64url')).join('.')}`;
  return { ...scope, token, expiresAt: now + TOKEN_LIFETIME_MS, revoked: false };
}

/** The token with this secret. It is refused if it is unknown, revoked or expired. */
export function liveToken(tokens: InstallationToken[], secret: string, now: number): InstallationToken {
  const token = tokens.find((candidate) => candidate.token === secret);
  if (!token || token.revoked || token.expiresAt <= now) throw new Refusal(401, 'Bad credentials');
  return token;
}

/** Whether a token covers a repository. */
export function reaches(token: InstallationToken, repo: RepoRecord): boolean {
  return token.installationId === repo.installationId && (token.repositories?.includes(repo.fullName) ?? true);
}

/** Whether the `held` permissions include the `wanted` ones. */
export function grants(held: Permissions, wanted: Permissions): boolean {
  return Object.entries(wanted).every(([name, level]) => held[name] === 'write' || held[name] === level);
}
