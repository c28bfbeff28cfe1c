import { isUtf8 } from 'node:buffer';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { isLockfile } from '../../policy/generated.ts';
import { pathMatcher } from '../../policy/paths.ts';
import type { Repository } from '../../workspace/repository.ts';

const MAX_FILES = 12;
const MAX_FILE_BYTES = 24_000;
const MAX_BYTES = 60_000;
/** A glob that matches more than this says where the work is, not which files it needs. */
const MAX_MATCHES = 3;

/**
 * The content of the files that a plan names, as they are in `tree`, which saves the coder a turn of reading. A file is
 * given whole or not at all, and those named outright come before those of a glob.
 */
export async function plannedFilesPrompt(repository: Repository, tree: string, scope: string[]): Promise<string> {
  const files = (await repository.entries(tree)).filter(({ mode }) => mode.startsWith('100'));
  const matched = scope
    .map((pattern) => pathMatcher([pattern]))
    .map((matches) => files.filter(({ path }) => matches(path)))
    .filter(({ length }) => length <= MAX_MATCHES)
    .sort((a, b) => a.length - b.length);
  const wanted = [...new Set(matched.flat())].filter(({ path }) => !isLockfile(path)).slice(0, MAX_FILES);

  const parts: string[] = [];
  let room = MAX_BYTES;
  for (const { path, oid } of wanted) {
    const [content] = await repository.blobs([oid]);
    if (!content || content.length > Math.min(room, MAX_FILE_BYTES) || content.includes(0) || !isUtf8(content))
      continue;
    room -= content.length;
    // As the editor shows it, so that a passage can be copied into an edit.
    parts.push(tagged('file', new TextDecoder().decode(content).replaceAll('\r\n', '\n'), { path }));
  }
  return parts.some(Boolean)
    ? joinPrompt('These planned files are given whole, so you need not view them.', ...parts)
    : '';
}
