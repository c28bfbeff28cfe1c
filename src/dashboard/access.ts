import { createHash, createHmac, scryptSync, timingSafeEqual } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import type { ServerSettings } from '../config/settings.ts';
import { DAY_MS } from '../store/schema.ts';

type Operator = { kind: 'operator'; csrfToken: string };

/** Who is looking at a page: the operator, or a guest who holds the key of one run's link. */
export type Viewer = Operator | { kind: 'guest'; key: string };

type LinkPolicy = ServerSettings['dashboard']['links'];

interface LinkedRun {
  id: string;
  createdAt: string;
  isPrivate: boolean;
}

/** How long a link to a run works. */
export const LINK_DAYS = 30;
const SESSION_SECONDS = 12 * 60 * 60;
const COOKIE = 'patchproof_session';
/** SameSite is Lax rather than Strict, so that a link from GitHub finds the operator signed in. */
const COOKIE_OPTIONS = { path: '/dashboard', httpOnly: true, sameSite: 'Lax' } as const;

const sha256 = (text: string) => createHash('sha256').update(text).digest();

/** Compares two secrets in constant time. A missing one matches nothing. */
export function secretsMatch(given: string | null | undefined, expected: string | undefined): boolean {
  return Boolean(given && expected && timingSafeEqual(sha256(given), sha256(expected)));
}

/** Whether a request bears `token`. Hono's `bearerAuth` is not used, as it refuses characters that a token may hold. */
export function hasBearerToken(c: Context, token: string | undefined): boolean {
  return secretsMatch(/^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1], token);
}

/**
 * Decides who may see what. Sessions and links are signed rather than stored, so every process that has the operator's
 * token accepts those of the others.
 */
export class AccessControl {
  readonly #token: string;
  readonly #links: LinkPolicy;
  readonly #key: Buffer<ArrayBuffer>;

  constructor(token: string, links: LinkPolicy) {
    this.#token = token;
    this.#links = links;
    // A slow hash keeps whoever holds a link from checking guesses at the token against it.
    this.#key = scryptSync(token, 'patchproof dashboard', 32);
  }

  /** Starts a session if `token` is the operator's. The cookie holds the time at which the session expires. */
  async signIn(c: Context, token: string | null): Promise<boolean> {
    if (!secretsMatch(token?.trim(), this.#token)) return false;
    const secure = c.req.header('x-forwarded-proto')?.startsWith('https');
    const expiresAt = String(Date.now() + SESSION_SECONDS * 1000);
    await setSignedCookie(c, COOKIE, expiresAt, this.#key, { ...COOKIE_OPTIONS, maxAge: SESSION_SECONDS, secure });
    return true;
  }

  signOut(c: Context): void {
    deleteCookie(c, COOKIE, COOKIE_OPTIONS);
  }

  /** The operator, if the request has a live session or bears the token. */
  async operator(c: Context): Promise<Operator | undefined> {
    const expiresAt = (await getSignedCookie(c, this.#key, COOKIE)) || '';
    if (!(Number(expiresAt) > Date.now() || hasBearerToken(c, this.#token))) return undefined;
    return { kind: 'operator', csrfToken: this.#sign('form', expiresAt) };
  }

  /** Whether the operator meant to send this form. Another site can have the cookie sent, but no token. */
  mayAct(c: Context, operator: Operator, csrfToken: string | null): boolean {
    return hasBearerToken(c, this.#token) || secretsMatch(csrfToken, operator.csrfToken);
  }

  /** The key of a run's link, unless the run is too old for one or DASHBOARD_LINKS forbids it. */
  linkKey({ id, createdAt, isPrivate }: LinkedRun): string | undefined {
    const allowed = this.#links === 'all' || (this.#links === 'private' && isPrivate);
    const fresh = Date.now() < Date.parse(createdAt) + LINK_DAYS * DAY_MS;
    return allowed && fresh ? this.#sign('run', id) : undefined;
  }

  /** A guest, if `key` opens this run. */
  guest(key: string, run: LinkedRun): Viewer | undefined {
    return secretsMatch(key, this.linkKey(run)) ? { kind: 'guest', key } : undefined;
  }

  #sign(purpose: string, subject: string): string {
    return createHmac('sha256', this.#key).update(`${purpose} ${subject}`).digest('base64url');
  }
}
