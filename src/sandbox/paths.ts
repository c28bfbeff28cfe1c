import { realpathSync } from 'node:fs';

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

/** The paths that lie under no other. */
export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)].sort();
  return unique.filter((path) => !unique.some((other) => other !== path && isWithin(path, other)));
}

/** What a function returns, or undefined if it throws, as when a file is missing or out of reach. */
export function orUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export function tryRealPath(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path));
}

/**
 * Whether a path is one of the folders of /usr that nothing runs without. They are never hidden, even if the server was
 * started in one.
 */
export function isSystemFolder(path: string): boolean {
  return /^\/usr(\/local)?(\/(s?bin|lib))?$/.test(path);
}
