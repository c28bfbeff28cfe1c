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

/** Where tests alone make a project. Deeper down, a file of such a name is often the input of some other language's tests. */
export const LOOSE_TESTS = /^(tests?\/((unit|integration|functional)\/)?)?(test_[^/]*|[^/]*_test)\.py$/;
const DECLARES_TEST = /TestCase\b|^[ \t]{0,16}(async )?def test/m;

/** The endings of folders whose Python files are a JavaScript project's data, or other people's code. */
const NOT_ITS_TESTS = ['fixtures', 'fixtures__', 'examples', 'samples', 'templates', 'testdata', 'vendor'];

/** Whether a tree has tests that need no manifest. Beside a package.json a name is not enough, since it may be a helper's. */
export function hasLooseTests(tree: Tree): boolean {
  const named = tree.paths.filter((path) => LOOSE_TESTS.test(path));
  return named.some((path) => !tree.has('package.json') || DECLARES_TEST.test(tree.text(path)));
}

/** A command for loose tests, kept out of the samples of a JavaScript project beside them, also those that a change adds. */
export function withoutSamples(tree: Tree, command: string): string {
  if (!tree.has('package.json') || !/ -m pytest\b/.test(command)) return command;
  return [command, ...NOT_ITS_TESTS.map((ending) => `--ignore-glob='*${ending}'`)].join(' ');
}
