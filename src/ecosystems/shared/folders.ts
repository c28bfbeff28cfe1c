import { posix } from 'node:path';
import { quote } from '../../text/quote.ts';

/** Joins paths within a repository. The root is empty, and a path outside it starts with `..`. */
export const joinPath = (...parts: string[]): string => posix.join('.', ...parts).replace(/^\.\/?$|\/$/, '');

/** The folder that holds a path; empty for the root. */
export const parentFolder = (path: string): string => joinPath(posix.dirname(path));

/** Whether a path is a folder itself, or lies below it. */
export const isInside = (path: string, folder: string): boolean =>
  folder === '' || path === folder || path.startsWith(`${folder}/`);

/** The way from one folder of a repository to another; empty if they are the same. */
export const pathBetween = (from: string, to: string): string => posix.relative(`/${from}`, `/${to}`);

/** The statement that takes a shell from one folder to another, if they differ. */
export const changeFolder = (from: string, to: string): string[] =>
  from === to ? [] : [`cd ${quote(`./${pathBetween(from, to)}`)}`];

/** The deepest of `items` whose folder holds a path. */
export function nearest<T extends { dir: string }>(items: T[], path: string): T | undefined {
  return items.filter(({ dir }) => isInside(path, dir)).sort((a, b) => b.dir.length - a.dir.length)[0];
}
