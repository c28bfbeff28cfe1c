import { createHash, createHmac, scryptSync, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { ServerSettings } from '../config/settings.ts';
import { DAY_MS } from '../store/schema.ts';

/** The operator, with the proof that their forms must carry, or someone who holds a link to one run. */
export type Viewer = { kind: 'operator'; proof: string } | { kind: 'guest'; key: string };

interface Linked {
  id: string;
  createdAt: string;
  isPrivate: boolean;
}

const COOKIE = 'patchproof_session';
const SESSION_SECONDS = 12 * 60 * 60;
export const LINK_DAYS = 30;

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Compares secrets in constant time. */
export function matches(offered: string | null | undefined, wanted: string | undefined): boolean {
  return Boolean(offered && wanted && timingSafeEqual(digest(offered), digest(wanted)));
}

export function hasBearerToken({ authorization = '' }: IncomingHttpHeaders, token: string | undefined): boolean {
  return matches(/^Bearer +(\S+)$/i.exec(authorization)?.[1], token);
}

/** Who may see what. Nothing is stored, so any process that has the token honours another's sessions and links. */
export class AccessControl {
  readonly #token: string;
  readonly #links: ServerSettings['dashboard']['links'];
  readonly #key: Buffer;

  constructor(token: string, links: ServerSettings['dashboard']['links']) {
    this.#token = token;
    this.#links = links;
    // Links are handed to others, who must not be able to try guesses at the token against them cheaply.
    this.#key = scryptSync(token, 'patchproof dashboard', 32);
  }

  /** The Set-Cookie header of a new session, if the token is right. */
  signIn(token: string | null, secure: boolean): string | undefined {
    if (!matches(token?.trim(), this.#token)) return undefined;
    const until = Date.now() + SESSION_SECONDS * 1000;
    return cookie(`${until}.${this.#sign('session', until)}`, SESSION_SECONDS) + (secure ? '; Secure' : '');
  }

  signOut(): string {
    return cookie('', 0);
  }

  operator(headers: IncomingHttpHeaders): Extract<Viewer, { kind: 'operator' }> | undefined {
    const [, until = '', signature] =
      new RegExp(`(?:^|; *)${COOKIE}=(\\d+)\\.([\\w-]+)`).exec(headers.cookie ?? '') ?? [];
    const signedIn = Number(until) > Date.now() && matches(signature, this.#sign('session', until));
    return signedIn || hasBearerToken(headers, this.#token)
      ? { kind: 'operator', proof: this.#sign('form', until) }
      : undefined;
  }

  /** Another site can make a browser send the cookie, but it can neither read a form's proof nor set a header. */
  mayAct(headers: IncomingHttpHeaders, proof: string | null): boolean {
    return hasBearerToken(headers, this.#token) || matches(proof, this.operator(headers)?.proof);
  }

  /** The key of a run's link, unless there is to be no link. */
  keyTo({ id, createdAt, isPrivate }: Linked): string | undefined {
    const allowed = this.#links === 'all' || (this.#links === 'private' && isPrivate);
    const fresh = Date.now() < Date.parse(createdAt) + LINK_DAYS * DAY_MS;
    return allowed && fresh ? this.#sign('run', id) : undefined;
  }

  guest(key: string | null, run: Linked): Viewer | undefined {
    return key && matches(key, this.keyTo(run)) ? { kind: 'guest', key } : undefined;
  }

  #sign(purpose: string, subject: string | number): string {
    return createHmac('sha256', this.#key).update(`${purpose} ${subject}`).digest('base64url');
  }
}

/** Lax, not Strict, so that a link from GitHub finds the operator signed in. */
function cookie(value: string, seconds: number): string {
  return `${COOKIE}=${value}; Path=/dashboard; Max-Age=${seconds}; HttpOnly; SameSite=Lax`;
}
