import { parseHunks } from '../workspace/patch.ts';
import type { Repository } from '../workspace/repository.ts';
import { isOnDiff, readDiff } from './diff.ts';

/** Lines of a pull request, and the text that GitHub's button would put in their place. */
interface Suggestion {
  path: string;
  line: number;
  endLine?: number;
  replacement: string[];
}

/**
 * Turns the change from `head` to `fixed` into suggestions. GitHub takes them only on lines of the pull request's diff,
 * so `complete` says whether they hold all of it.
 */
export async function asSuggestions(repository: Repository, range: { base: string; head: string; fixed: string }) {
  const { base, head, fixed } = range;
  const [proposed, changes] = await Promise.all([readDiff(repository, base, head), repository.changes(head, fixed)]);
  const suggestions: Suggestion[] = [];
  let complete = true;
  for (const change of changes) {
    const { path } = change;
    const edits = change.status === 'modified' ? parseHunks(await repository.diff(head, fixed, change, 0)) : [];
    const lines = String((await repository.read(head, path)) ?? '').split(/\r?\n/);
    complete &&= edits.length > 0;
    let shift = 0;
    for (const { start, added, removed } of edits) {
      const replacement = added.map(({ text }) => text.replace(/\r$/, ''));
      // A suggestion must replace something, so new lines take the line above them along, or at the top the one below.
      const above = start - shift - 1;
      const line = removed[0]?.line ?? Math.max(1, above);
      if (removed.length === 0) replacement[above > 0 ? 'unshift' : 'push'](lines[line - 1] ?? '');
      const suggestion = { path, line, endLine: removed.length > 1 ? removed.at(-1)?.line : undefined, replacement };
      if (isOnDiff(suggestion, proposed)) suggestions.push(suggestion);
      else complete = false;
      shift += added.length - removed.length;
    }
  }
  return { suggestions, complete };
}
