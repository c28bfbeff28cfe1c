import { posix } from 'node:path';
import { matcher, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isLockfile } from '../../policy/generated.ts';
import { type ChangedFile, fileName, removedLines } from '../../text/lines.ts';

/** The paths of a tree's files that hold one of some texts. */
export type Search = (texts: string[]) => Promise<string[]>;

const DATA =
  /\.(txt|text|out|output|stdout|stderr|err|log|expected|exp|gold|approved|diff|patch|jsonl?|ndjson|ya?ml|toml|[ct]sv|xml|html?|svg|png|bin|dat|md|rst)$/i;
export const isMarkup = (path: string): boolean => /\.(md|rst)$/i.test(path);
const SAYS_SO = /(^|[/._-])(expected|goldens?|approved|baselines?)([/._-]|$)/i;
/** Code that is no part of the product, such as a script that writes expected output anew. */
const TOOLING = /(^|\/)(\.[^/]+|scripts?|tools?|docs?|examples?|bench\w*)(\/|$)/;
const describesPackage = matcher(({ files }) =>
  [files?.manifests, files?.packageFiles, files?.notCode].flatMap((one) => one ?? []),
);
/** Each takes two searches of the base. */
const MAX_NAMES = 40;

/**
 * The changed files outside the test folders that hold what tests expect: data that the base's tests name, by file or
 * by folder, and that the base's code does not. `search` looks in the base, which the change cannot alter.
 */
export async function findExpectedOutput(files: ChangedFile[], search: Search): Promise<Set<ChangedFile>> {
  const readers = new Map<string, { tests: boolean; code: boolean }>();
  async function readersOf(name: string, texts: string[]) {
    if (!readers.has(name) && readers.size < MAX_NAMES) {
      const paths = await search(texts);
      const isCode = (path: string) => fileRole(path) === 'source' && !TOOLING.test(path) && syntaxFor(path);
      readers.set(name, { tests: paths.some((path) => fileRole(path) !== 'source'), code: paths.some(isCode) });
    }
    return readers.get(name) ?? { tests: false, code: false };
  }
  const found = new Set<ChangedFile>();
  for (const file of files.filter(mayBeOutput)) {
    const name = fileName(file.path);
    const folder = fileName(posix.dirname(file.path));
    const byName = SAYS_SO.test(file.path) ? { tests: true, code: false } : await readersOf(name, [name]);
    if (byName.code) continue;
    const quoted = [...`"'\`/`].flatMap((open) => [...`"'\`/`].map((close) => open + folder + close));
    const byFolder = folder === '.' || SAYS_SO.test(file.path) ? undefined : await readersOf(`${folder}/`, quoted);
    if ((byName.tests || byFolder?.tests) && !byFolder?.code) found.add(file);
  }
  return found;
}

/** Whether a changed file outside the test folders is data that a test could compare output with. */
export function mayBeOutput(file: ChangedFile): boolean {
  const { path, status } = file;
  if (status !== 'modified' || fileRole(path) !== 'source' || path.startsWith('.')) return false;
  if (describesPackage(fileName(path)) || isLockfile(path)) return false;
  if (/\.(expected|golden|approved)\.\w+$/.test(path)) return true;
  // A manual that a test holds against the code grows with each feature, and loses nothing by that.
  return DATA.test(path) && (!isMarkup(path) || removedLines(file).length > 0);
}
