import { parse as parseToml } from 'smol-toml';

export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A JSON or TOML manifest. An absent file is an empty table; one that does not parse is nothing. */
export function parseDocument(path: string, text: string): Table | undefined {
  if (text.trim() === '') return {};
  try {
    const value: unknown = (path.endsWith('.json') ? JSON.parse : parseToml)(text.replace(/^\ufeff/, ''));
    return isTable(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function valueAt(document: unknown, keys: string[]): unknown {
  return keys.reduce((value, key) => (isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined), document);
}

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
