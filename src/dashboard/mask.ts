import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../policy/secrets.ts';
import { redact } from '../text/redact.ts';

/** Shorter texts are not scanned: they are mostly names and ids, which are many and too short to hold a key. */
const MIN_SCANNED_LENGTH = 16;

const redactKnown = (text: string, secrets: string[]) => redact(stripVTControlCharacters(text), secrets);
const scan = async (text: string) => (text.length < MIN_SCANNED_LENGTH ? text : maskSecrets(text));

/**
 * Masks the server's `secrets`, and anything that looks like a repository's. It is for text that was never posted on
 * GitHub, such as files and the output of commands.
 */
export function maskText(text: string, secrets: string[]): Promise<string> {
  return scan(redactKnown(text, secrets));
}

/** Like `maskText`, but faster for many texts. */
export function maskTexts(texts: string[], secrets: string[]): Promise<string[]> {
  return scanAll(texts.map((text) => redactKnown(text, secrets)));
}

/** Scans many texts as one, since a scan costs more to start than to run. The list is halved if it finds something. */
async function scanAll(texts: string[]): Promise<string[]> {
  const joined = texts.join('\n');
  const masked = await scan(joined);
  if (masked === joined) return texts;
  if (texts.length === 1) return [masked];
  const half = Math.floor(texts.length / 2);
  return [...(await scanAll(texts.slice(0, half))), ...(await scanAll(texts.slice(half)))];
}

/** Masks every string in a JSON value. */
export async function maskJson<T>(value: T, secrets: string[]): Promise<T> {
  const texts: string[] = [];
  mapTexts(value, (text) => texts.push(text));
  const masked = (await maskTexts(texts, secrets)).values();
  return mapTexts(value, () => masked.next().value) as T;
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((inner) => mapTexts(inner, change));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change)]));
}
