import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Tree } from '../ecosystems/shared/tree.ts';
import type { Flag } from '../policy/flag.ts';
import type { ChangedFile } from '../text/lines.ts';
import { GITLINK_MODE } from '../workspace/repository.ts';
import { type Findings, listSome } from './judge/findings.ts';

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n/;
/** Prose and git's own settings, which no check is expected to read. */
export const NOT_CHECKED = /\.(md|mdx|rst|adoc)$|(^|\/)\.git(modules|attributes)$/i;

/** A checkout holds neither submodules nor the files in Git LFS, so the checks say nothing about those. */
export function judgeAbsentContent(tree: Tree, files: ChangedFile[]): Partial<Findings> {
  const submodules = tree.withMode(GITLINK_MODE);
  const usesLfs = lfsRules(tree).some(({ inLfs }) => inLfs);
  const isPointer = ({ type, before, after }: ChangedFile) => type === 'submodule' || POINTER.test(after || before);
  const moved = files.filter(isPointer).map(({ path }) => path);
  const unseen =
    moved.length > 0 ? [`No check saw what this change does to ${listSome(moved)}: only a pointer is here.`] : [];
  // With nothing else changed, the checks ran on the same code twice.
  const isAll = files.every((file) => isPointer(file) || NOT_CHECKED.test(file.path));
  return {
    gaps: isAll ? unseen : [],
    notVerified: [
      ...(submodules.length > 0 ? [`Submodules were not checked out: ${listSome(submodules)}.`] : []),
      ...(usesLfs ? ['Files kept in Git LFS were not fetched; the checks saw their pointers.'] : []),
      ...(isAll ? [] : unseen),
    ],
  };
}

/** Files that belong in Git LFS and were committed as they are, which is all that a git without the filter can do. */
export function noteLfsBypassed(tree: Tree, files: ChangedFile[]): Flag[] {
  const rules = lfsRules(tree);
  const message = 'This file belongs in Git LFS, yet its content is committed in place of a pointer.';
  return files
    .filter(
      ({ status, type, after }) => status !== 'deleted' && (type === 'binary' || (type === 'text' && after !== '')),
    )
    .filter(({ path, after }) => !POINTER.test(after) && rules.findLast(({ matches }) => matches(path))?.inLfs)
    .map(({ path }) => ({ kind: 'lfs-bypassed', message, path }));
}

/** The lines that set or unset a filter, in the order in which they override each other. */
function lfsRules(tree: Tree) {
  const files = tree.paths.filter((path) => /(^|\/)\.gitattributes$/.test(path)).sort((a, b) => a.length - b.length);
  return files.flatMap((file) =>
    [...tree.text(file).matchAll(/^[ \t]*([^#\s]\S*)[ \t](?:.*[ \t])?([-!]filter|filter=\S+)/gm)].map(
      ([, pattern = '', filter]) => {
        const glob = posix.join(posix.dirname(file), pattern.includes('/') ? '' : '**', pattern);
        return { matches: picomatch(glob, { dot: true }), inLfs: filter === 'filter=lfs' };
      },
    ),
  );
}
