import { stripVTControlCharacters } from 'node:util';
import { redact } from '../policy/redact.ts';
import { maskSecrets } from '../policy/secrets.ts';

/** Names and ids are too many to scan one by one, and too short to hold a key. */
const SHORTEST_SCANNED = 16;

/** For what was never posted, such as files and commands' output: a repository's secrets go as well as the server's. */
export async function clean(text: string, secrets: string[]): Promise<string> {
  const redacted = redact(stripVTControlCharacters(text), secrets);
  return redacted.length < SHORTEST_SCANNED ? redacted : maskSecrets(redacted);
}

/** A scan costs more to start than to run, so many short texts are first scanned as one. */
export async function cleanEach(texts: string[], secrets: string[]): Promise<string[]> {
  const joined = texts.join('\n');
  return (await clean(joined, secrets)) === joined ? texts : Promise.all(texts.map((text) => clean(text, secrets)));
}

/** Cleans every text in a JSON value. */
export async function cleanAll<T>(value: T, secrets: string[]): Promise<T> {
  if (typeof value === 'string') return (await clean(value, secrets)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const entries: [string, unknown][] = [];
  for (const [key, inner] of Object.entries(value)) entries.push([key, await cleanAll(inner, secrets)]);
  return (Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries)) as T;
}
