import type { Plan } from '../../agent/roles/planner.ts';
import { createEntry, type MemoryEntry } from '../../memory/entry.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isGenerated } from '../../policy/generated.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Work } from './verify-loop.ts';

const MAX_LESSONS = 6;

/** The entries that the memory gains if this work is merged: what its files do, and what the coders noticed. */
export async function collectLessons(
  repository: Repository,
  issue: number | undefined,
  plan: Plan,
  work: Work,
): Promise<MemoryEntry[]> {
  if (!issue) return [];
  const noticed = (work.finish?.lessons ?? []).slice(0, MAX_LESSONS);
  const changed = work.evidence.changes.flatMap(({ path, status }) =>
    status === 'deleted' || isGenerated(path) ? [] : path,
  );
  const sources = changed.filter((path) => fileRole(path) === 'source');
  const own = (sources.length > 0 ? sources : changed).slice(0, 5);
  const lessons = [{ kind: 'file' as const, text: plan.goal, files: own }, ...noticed];

  const entries = await repository.entries(work.commit);
  const named = (paths: string[]) => entries.filter(({ path }) => paths.includes(path) || paths.includes(`./${path}`));
  return lessons.flatMap(({ kind, text, files: paths }) => {
    // An entry with no files would never expire, which only a maintainer's note may do.
    const files = named(paths).length > 0 ? named(paths) : named(own);
    return files.length > 0 && text.trim() ? createEntry({ kind, text, files, source: { number: issue } }) : [];
  });
}
