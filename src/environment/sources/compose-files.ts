// Finds a tree's Compose files.
import { joinPath, parentFolder } from '../../ecosystems/shared/folders.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { fileName } from '../../text/lines.ts';
import type { ComposeReader } from './compose.ts';
import { devComposeFiles } from './dev-container.ts';
import { MAX_FILE_LENGTH } from './workflows/limits.ts';

/** Compose files of the usual names, their variables, and dev containers' settings. */
export const COMPOSE_FILES = /(^|\/)([\w.-]*compose[\w.-]*\.ya?ml|\.?devcontainer\.json|\.env)$/;

/** In the order in which Compose looks for them. */
const DEFAULT_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];
const OVERRIDE_NAMES = DEFAULT_NAMES.map((name) => name.replace('.', '.override.'));
const FOR_TESTS = /^((\.?docker|compose|infra)\/)?([^/]*[._-])?(tests?|ci)[./_-][^/]*$/;
const FOR_DEVELOPMENT = /^(docker-)?compose[.-](dev\w*|local)\.ya?ml$/;
/** Where a project keeps its Compose file, if not beside its manifest. */
const USUAL_FOLDERS = ['', 'docker', '.docker', 'compose', 'dev', 'infra'];
const MAX_CANDIDATES = 40;

/** Files that Compose could be given under any name. */
const MAY_BE_NAMED = /\.(ya?ml|env)$|(^|\/)\.env\.[\w.-]+$/;
const CALLS_COMPOSE = /(docker|podman)[ -]compose|compose-action|compose[-_]?file/i;
const MAX_NAMED = 100;

/** The files that `docker compose` takes in a folder when it is given none. */
export function defaultComposeFiles(tree: Pick<Tree, 'has'>, folder: string): string[] {
  const first = (names: string[]) => names.map((name) => joinPath(folder, name)).find((path) => tree.has(path)) ?? [];
  const main = [first(DEFAULT_NAMES)].flat();
  return main.length > 0 ? main.concat(first(OVERRIDE_NAMES)) : [];
}

/**
 * The further files that Compose may read, such as `infra/db.yml`: those whose name is written in a Compose file, in a text that
 * calls Compose, or in another of them. Only texts that the tree has are looked at, so reading these may bring more.
 */
export function namedComposeFiles(tree: Tree): string[] {
  const isCaller = (path: string) => tree.text(path).length <= MAX_FILE_LENGTH && CALLS_COMPOSE.test(tree.text(path));
  const reached = new Set(tree.paths.filter((path) => COMPOSE_FILES.test(path) || isCaller(path)));
  if (reached.size === 0) return [];
  const candidates = Map.groupBy(
    tree.paths.filter((path) => MAY_BE_NAMED.test(path) && !reached.has(path)),
    fileName,
  );
  const named: string[] = [];
  for (const file of reached) {
    const text = tree.text(file).slice(0, MAX_FILE_LENGTH);
    for (const word of new Set(text.split(/[^\w.-]+/))) {
      // Of files with the same name, the shallowest are the likeliest.
      const paths = (candidates.get(word) ?? []).sort((a, b) => a.split('/').length - b.split('/').length);
      candidates.delete(word);
      for (const path of paths.slice(0, Math.min(5, MAX_NAMED - named.length))) {
        named.push(path);
        reached.add(path);
      }
    }
  }
  return named;
}

/**
 * The lists of Compose files that may describe the services of the projects in some folders. The root's come first, and in each
 * folder the likeliest to be meant for tests.
 */
export function composeCandidates(tree: Tree, folders: string[], reader: ComposeReader): string[][] {
  const all = tree.paths.filter((path) => /\.ya?ml$/.test(path) && COMPOSE_FILES.test(path));
  const matching = (folder: string, pattern: RegExp) => {
    const prefix = folder && `${folder}/`;
    return all.filter((path) => path.startsWith(prefix) && pattern.test(path.slice(prefix.length))).map((one) => [one]);
  };
  const inFolder = (folder: string) => [
    ...matching(folder, FOR_TESTS),
    ...(folder === '' ? devComposeFiles(tree) : []),
    ...USUAL_FOLDERS.map((inner) => joinPath(folder, inner)).flatMap((inner) => [
      defaultComposeFiles(tree, inner),
      ...matching(inner, FOR_DEVELOPMENT),
    ]),
  ];
  const completed = (files: string[]) => {
    const usual = defaultComposeFiles(tree, parentFolder(files[0] ?? ''));
    if (files.length === 1 && files[0] === usual[0]) return usual;
    // A file with a service that it does not define is written to go on top of the usual one.
    const isOverlay = reader.project(files).some(({ image, isBuilt }) => !image && !isBuilt);
    return isOverlay ? [...usual.slice(0, 1), ...files] : files;
  };
  return [...new Set(['', ...folders])]
    .flatMap(inFolder)
    .filter(({ length }) => length > 0)
    .slice(0, MAX_CANDIDATES)
    .map(completed);
}
