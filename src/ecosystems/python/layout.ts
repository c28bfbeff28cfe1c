import picomatch from 'picomatch';
import { z } from 'zod';
import { isInside, joinPath, parentFolder } from '../shared/folders.ts';
import { table } from '../shared/host.ts';
import type { Tree } from '../shared/tree.ts';
import type { Pyproject } from './usual-install.ts';

const globs = z.array(z.string().min(1)).catch([]);
const workspace = z.object({ members: globs, exclude: globs }).catch({ members: [], exclude: [] });

const isPackageFolder = (tree: Tree, folder: string) => tree.has(`${folder}/pyproject.toml`, `${folder}/setup.py`);

/** Whether a folder is in the project's uv workspace, or has only settings and so is a part of the project. */
export function isMember(tree: Tree, { tool }: Pyproject, folder: string): boolean {
  if (!isPackageFolder(tree, folder)) return true;
  const { members, exclude } = workspace.parse(table.parse(tool.uv).workspace);
  const matches = (patterns: string[]) =>
    picomatch.isMatch(
      folder,
      patterns.map((pattern) => joinPath(pattern) || '.'),
    );
  return matches(members) && !matches(exclude);
}

/** False if every test belongs to a project in a folder below, as where the root holds only a linter's settings. */
export function hasOwnTests(tree: Tree, settings: Pyproject): boolean {
  const others = tree.paths
    .filter((path) => /\/(pyproject\.toml|setup\.py)$/.test(path))
    .map(parentFolder)
    .filter((folder) => !isMember(tree, settings, folder) && !/(^|\/)tests?(\/|$)/.test(folder));
  const tests = tree.paths.filter((path) => /test.*\.py$/.test(path));
  return tests.length === 0 || tests.some((path) => !others.some((folder) => isInside(path, folder)));
}

/** The folders and files that the project's requirements and sources name by a path. */
export function localPaths(tree: Tree): string[] {
  const requirements = tree.paths.filter((path) => /^[^/]*requirements[^/]*(\/[^/]*)?\.txt$/.test(path));
  const listed = requirements.flatMap(
    (path) => tree.text(path).match(/(?<=^(?:(?:-e|--editable|-[rc]) +)?(?:file:)?)\.\.?\/[^\s[#;]+/gm) ?? [],
  );
  return [...listed, ...(tree.text('pyproject.toml').match(/(?<=\bpath ?= ?["'])[^"']+/g) ?? [])];
}
