import { isUtf8 } from 'node:buffer';
import { ToolError } from './tool.ts';

/**
 * A file's text, and the way back to bytes. Encoding the text gives exactly the bytes that it came from, which
 * `TextDecoder` cannot promise: it replaces bytes that it does not understand.
 */
export interface Decoded {
  /** The text, without its byte-order mark. */
  text: string;
  encode(text: string): Buffer;
  /** Whether the file's encoding is known to hold every character of `added` that was not in `removed`. */
  canWrite(added: string, removed: string): boolean;
}

/** Byte sequences that are rare in Latin-1 text, and common in damaged UTF-8 and the encodings of other scripts. */
const NOT_LATIN = /[\xc2-\xf4][\x80-\xbf]|[\x80-\xff]{3}/;

/** Throws a `ToolError` for a binary file. */
export function decode(bytes: Buffer): Decoded {
  const mark = /^(efbbbf|fffe|feff)?/.exec(bytes.toString('hex', 0, 3))?.[0] ?? '';
  const body = bytes.subarray(mark.length / 2);
  const isUtf16 = mark.length === 4 && body.length % 2 === 0;
  // Any other encoding is read as Latin-1, which gives every byte back unchanged.
  const encoding = isUtf16 ? 'utf16le' : isUtf8(body) ? 'utf8' : 'latin1';
  const swapIfBigEndian = (units: Buffer) => (isUtf16 && mark === 'feff' ? Buffer.from(units).swap16() : units);
  const text = swapIfBigEndian(body).toString(encoding);
  if (text.includes('\0')) throw new ToolError('This is not a text file.');
  return {
    text,
    encode: (edited) => Buffer.concat([Buffer.from(mark, 'hex'), swapIfBigEndian(Buffer.from(edited, encoding))]),
    canWrite(added, removed) {
      if (encoding !== 'latin1') return true;
      const carried = new Set(removed);
      const fresh = [...added].filter((character) => character > '\x7f' && !carried.has(character));
      return fresh.length === 0 || (fresh.every((character) => character <= '\xff') && !NOT_LATIN.test(text));
    },
  };
}
