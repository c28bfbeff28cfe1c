import { Transform } from 'node:stream';

/** Overwrites secrets in text of one character to a byte, and keeps its length. */
export function mask(text: string, secrets: string[]): string {
  return secrets
    .map((secret) => Buffer.from(secret).toString('latin1'))
    .reduce((rest, secret) => rest.replaceAll(secret, '*'.repeat(secret.length)), text);
}

/** Masks a stream. It holds back the end of each chunk, where a secret may have begun. */
export function masking(secrets: string[]): Transform {
  const longest = Math.max(0, ...secrets.map((secret) => Buffer.byteLength(secret)));
  let held = '';
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = mask(held + chunk.toString('latin1'), secrets);
      const end = Math.max(0, text.length - longest);
      held = text.slice(end);
      done(null, Buffer.from(text.slice(0, end), 'latin1'));
    },
    flush: (done) => done(null, Buffer.from(held, 'latin1')),
  });
}
