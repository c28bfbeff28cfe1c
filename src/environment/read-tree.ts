import { decodeText } from '../config/decode.ts';
import { matcher } from '../ecosystems/index.ts';
import { Tree } from '../ecosystems/shared/tree.ts';
import { fileName } from '../text/lines.ts';
import type { Repository } from '../workspace/repository.ts';
import { namedComposeFiles } from './sources/compose-files.ts';
import { VERSION_FILES } from './sources/version-files.ts';
import { WORKFLOW_FILES } from './sources/workflows/read.ts';

const isInstalled = matcher(({ files }) => files?.installed);
/** A Compose file may name further files, and those still others. */
const MAX_ROUNDS = 5;

/** Lists a commit's files, and reads those that detection needs and the `.gitattributes` that say what is in Git LFS. */
export async function readTree(repository: Repository, commit: string): Promise<Tree> {
  const entries = await repository.entries(commit);
  const paths = entries.map(({ path }) => path);
  const isRead = matcher(({ reads }) => reads?.(paths), WORKFLOW_FILES, VERSION_FILES, /(^|\/)\.gitattributes$/);
  const texts = new Map<string, string>();
  const tree = new Tree(entries, texts);
  let wanted = entries.filter(({ path }) => isRead(path) && !isInstalled(path));
  for (let round = 0; wanted.length > 0 && round < MAX_ROUNDS; round++) {
    const blobs = await repository.blobs(wanted.map(({ oid }) => oid));
    for (const [index, { path }] of wanted.entries()) texts.set(path, decodeText(blobs[index] ?? new Uint8Array()));
    const named = new Set(namedComposeFiles(tree));
    wanted = entries.filter(({ path }) => named.has(path) && !texts.has(path) && !isInstalled(path));
  }
  return tree;
}

/** The files that a tree's environment rests on: its manifests, lockfiles, workflows and version files. */
export function environmentFiles(tree: Tree): string[] {
  const ofCompose = new Set(namedComposeFiles(tree));
  const isNamed = matcher(({ files = {} }) =>
    [files.manifests ?? [], files.packageFiles ?? [], files.lockfiles ?? []].flat(),
  );
  return tree.paths.filter(
    (path) =>
      !isInstalled(path) &&
      (isNamed(fileName(path)) || WORKFLOW_FILES.test(path) || VERSION_FILES.test(path) || ofCompose.has(path)),
  );
}
