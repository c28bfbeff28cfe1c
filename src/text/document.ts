import { parse as parseToml } from 'smol-toml';

/** A JSON object or a TOML table. */
export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Parses a JSON or TOML manifest. An absent file gives an empty table, and one that does not parse gives undefined. */
export function parseDocument(path: string, text: string): Table | undefined {
  if (text.trim() === '') return {};
  try {
    const value: unknown = (path.endsWith('.json') ? JSON.parse : parseToml)(text.replace(/^\ufeff/, ''));
    return isTable(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The value under a path of keys, if there is one. */
export function valueAt(document: unknown, keys: string[]): unknown {
  return keys.reduce((value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined), document);
}

/** The entries of the table under a path of keys, or none if it is no table. */
export function entriesAt(document: unknown, ...keys: string[]): [string, unknown][] {
  const value = valueAt(document, keys);
  return isTable(value) ? Object.entries(value) : [];
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  const sorted = (_: string, item: unknown) =>
    isTable(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return typeof value === 'string' ? value : (JSON.stringify(value, sorted) ?? '');
}
