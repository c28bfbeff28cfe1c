import { matcher } from '../ecosystems/index.ts';
import type { ChangedFile } from '../text/lines.ts';
import { addedLines, countLines } from '../text/lines.ts';
import { dependencyChanges } from './dependencies.ts';
import type { Flag } from './flag.ts';
import { isGenerated, isLockfile } from './generated.ts';
import { isPlaceholderComment } from './lazy-edit.ts';
import { isProtected } from './paths.ts';
import { findSecrets } from './secrets.ts';

const isStray = matcher(
  ({ files }) => files?.stray,
  /(\.(orig|rej|bak|tmp|swp|log|pid)|~)$/,
  /(^|\/)(\.DS_Store|Thumbs\.db|nohup\.out|\.env(\.local)?)$/,
  /(^|\/)\.idea\//,
  /^(coverage|tmp)\//,
  /^(scratch|debug|repro|reproduce|tmp|temp)([-_\d][\w-]*)?\.\w+$/,
);

/** What a maintainer should know about a change, apart from its tests. */
export async function noteChanges(files: ChangedFile[], protectedGlobs: string[]): Promise<Flag[]> {
  return [
    ...(await findSecrets(files)),
    ...files.flatMap((file) => noteProtected(file, protectedGlobs)),
    ...dependencyChanges(files).map(({ flag }) => flag),
    ...files.flatMap((file) => (file.status === 'deleted' ? [] : (noteKind(file) ?? noteLazyEdit(file) ?? []))),
  ];
}

function noteProtected({ path, from, status }: ChangedFile, globs: string[]): Flag | [] {
  const touched = [path, from].find((candidate) => candidate !== undefined && isProtected(candidate, globs));
  return touched ? { kind: 'protected-path', message: `A protected file was ${status}.`, path: touched } : [];
}

function noteKind({ path, status, type, before, after }: ChangedFile): Flag | undefined {
  if (status !== 'modified' && isStray(path)) {
    return { kind: 'stray-file', message: 'This looks like a scratch file or a by-product.', path };
  }
  if (isLockfile(path)) return { kind: 'generated-file', message: `A lockfile was ${status}.`, path };
  if (type === 'binary') return { kind: 'binary-file', message: `A binary file was ${status}.`, path };
  if (type === 'symlink') return { kind: 'symlink', message: `A symbolic link was ${status}.`, path };
  if (before !== after && isGenerated(path, after)) {
    return { kind: 'generated-file', message: `A generated file was ${status}.`, path };
  }
  return undefined;
}

/** A file rewritten as an excerpt of itself, with a comment in place of the rest. */
function noteLazyEdit(file: ChangedFile): Flag | undefined {
  const [before, after] = [countLines(file.before), countLines(file.after)];
  if (before - after < 20 || after > before * 0.7) return undefined;
  const comment = addedLines(file).find(({ text }) => isPlaceholderComment(text));
  const message = `The file shrank from ${before} to ${after} lines, and a new comment stands in for what is gone.`;
  return comment && { kind: 'lazy-edit', message, path: file.path, line: comment.line };
}
