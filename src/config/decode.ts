import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The text of a file that a person saved: UTF-8, or UTF-16 if it starts with that byte-order mark. The mark is dropped. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);
