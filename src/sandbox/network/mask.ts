import { Transform } from 'node:stream';
import type { UrlToken } from '../sandbox.ts';

/**
 * Overwrites secrets in Latin-1 text, and keeps its length. A token of the registry's address becomes its placeholder, so
 * that the links in an answer still work.
 */
export function mask(text: string, secrets: string[], urlTokens: UrlToken[] = []): string {
  const linked = urlTokens.reduce((rest, { token, placeholder }) => rest.replaceAll(token, placeholder), text);
  return secrets
    .map((secret) => Buffer.from(secret).toString('latin1'))
    .reduce((rest, secret) => rest.replaceAll(secret, '*'.repeat(secret.length)), linked);
}

/** Masks a stream. It holds back the end of each chunk, where a secret may have begun. */
export function masking(secrets: string[], urlTokens: UrlToken[] = []): Transform {
  const hidden = [...secrets, ...urlTokens.map(({ token }) => token)];
  const longest = Math.max(0, ...hidden.map((secret) => Buffer.byteLength(secret)));
  let held = '';
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = mask(held + chunk.toString('latin1'), secrets, urlTokens);
      const end = Math.max(0, text.length - longest);
      held = text.slice(end);
      done(null, Buffer.from(text.slice(0, end), 'latin1'));
    },
    flush: (done) => done(null, Buffer.from(held, 'latin1')),
  });
}
