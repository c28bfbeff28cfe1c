import { decodeText } from '../config/decode.ts';
import { matcher } from '../ecosystems/index.ts';
import { Tree } from '../ecosystems/shared/tree.ts';
import { fileName } from '../text/lines.ts';
import type { Repository } from '../workspace/repository.ts';
import { VERSION_FILES } from './sources/version-files.ts';
import { WORKFLOW_FILES } from './sources/workflows/read.ts';

const isInstalled = matcher(({ files }) => files?.installed);

/** Lists a commit's files, and reads those that detection needs and the `.gitattributes` that say what is in Git LFS. */
export async function readTree(repository: Repository, commit: string): Promise<Tree> {
  const entries = await repository.entries(commit);
  const paths = entries.map(({ path }) => path);
  const isRead = matcher(({ reads }) => reads?.(paths), WORKFLOW_FILES, VERSION_FILES, /(^|\/)\.gitattributes$/);
  const wanted = entries.filter(({ path }) => isRead(path) && !isInstalled(path));
  const blobs = await repository.blobs(wanted.map(({ oid }) => oid));
  return new Tree(
    entries,
    new Map(wanted.map(({ path }, index) => [path, decodeText(blobs[index] ?? new Uint8Array())])),
  );
}

/** The files that a tree's environment rests on: its manifests, lockfiles, workflows and version files. */
export function environmentFiles({ paths }: Tree): string[] {
  const isNamed = matcher(({ files = {} }) =>
    [files.manifests ?? [], files.packageFiles ?? [], files.lockfiles ?? []].flat(),
  );
  return paths.filter(
    (path) => !isInstalled(path) && (isNamed(fileName(path)) || WORKFLOW_FILES.test(path) || VERSION_FILES.test(path)),
  );
}
