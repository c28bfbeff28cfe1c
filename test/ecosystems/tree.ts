import { matcher } from '../../src/ecosystems/index.ts';
import { digest, Tree } from '../../src/ecosystems/shared/tree.ts';

/** A tree of some files, with the text of those that an ecosystem reads. */
export function treeWith(files) {
  const paths = Object.keys(files);
  const isRead = matcher(({ reads }) => reads?.(paths));
  return new Tree(
    paths.map((path) => ({ path, mode: '100644', oid: digest(files[path]) })),
    new Map(Object.entries(files).filter(([path]) => isRead(path))),
  );
}

/** The same files, in a folder. */
export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

/** A workflow's step. */
export const step = (command, cwd = '') => ({ command, cwd, prelude: cwd ? [`cd ${cwd}`] : [] });
