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

/** For a look at a file that may be missing or out of reach. */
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

/** A server may be started in one of these, but nothing runs without them. */
export function isSystemFolder(path: string): boolean {
  return /^\/usr(\/local)?(\/(s?bin|lib))?$/.test(path);
}
