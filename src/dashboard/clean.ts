import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../policy/secrets.ts';
import { redact } from '../text/redact.ts';

/** Names and ids are too many to scan one by one, and too short to hold a key. */
const SHORTEST_SCANNED = 16;

const plain = (text: string, secrets: string[]) => redact(stripVTControlCharacters(text), secrets);
const mask = async (text: string) => (text.length < SHORTEST_SCANNED ? text : maskSecrets(text));

/** For what was never posted, such as files and commands' output: a repository's secrets go as well as the server's. */
export function clean(text: string, secrets: string[]): Promise<string> {
  return mask(plain(text, secrets));
}

export function cleanEach(texts: string[], secrets: string[]): Promise<string[]> {
  return maskEach(texts.map((text) => plain(text, secrets)));
}

/** A scan costs more to start than to run, so many texts are scanned as one, and halved only if it finds something. */
async function maskEach(texts: string[]): Promise<string[]> {
  const joined = texts.join('\n');
  const masked = await mask(joined);
  if (masked === joined) return texts;
  if (texts.length === 1) return [masked];
  const half = Math.floor(texts.length / 2);
  return [...(await maskEach(texts.slice(0, half))), ...(await maskEach(texts.slice(half)))];
}

/** Cleans every text in a JSON value. */
export async function cleanAll<T>(value: T, secrets: string[]): Promise<T> {
  const texts: string[] = [];
  mapTexts(value, (text) => texts.push(text));
  const cleaned = (await cleanEach(texts, secrets)).values();
  return mapTexts(value, () => cleaned.next().value) as T;
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((inner) => mapTexts(inner, change));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change)]));
}
