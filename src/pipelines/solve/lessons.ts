import type { Plan } from '../../agent/roles/planner.ts';
import type { MemoryEntry } from '../../memory/entry.ts';
import { createEntry } from '../../memory/entry.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isGenerated } from '../../policy/generated.ts';
import type { PipelineContext } from '../context.ts';
import type { Task } from '../task.ts';
import type { Work } from './verify-loop.ts';

const MAX_LESSONS = 6;

/** What this work will teach if it is merged: what its files now do, and what the coders noticed. */
export async function collectLessons(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  work: Work,
): Promise<MemoryEntry[]> {
  if (!pipeline.config.memory || !task.issue) return [];
  const noticed = (work.finish?.lessons ?? []).slice(0, MAX_LESSONS);
  const changed = work.evidence.changes.flatMap(({ path, status }) =>
    status === 'deleted' || isGenerated(path) ? [] : path,
  );
  const sources = changed.filter((path) => fileRole(path) === 'source');
  const own = (sources.length > 0 ? sources : changed).slice(0, 5);
  const lessons = [{ kind: 'file' as const, text: plan.goal, files: own }, ...noticed];

  const entries = await pipeline.repository.entries(work.commit);
  const named = (paths: string[]) => entries.filter(({ path }) => paths.includes(path) || paths.includes(`./${path}`));
  return lessons.flatMap(({ kind, text, files: paths }) => {
    // An entry that rests on no file could never lapse, and only a writer's own words may be so.
    const files = named(paths).length > 0 ? named(paths) : named(own);
    return files.length > 0 && text.trim()
      ? createEntry({ kind, text, files, source: { number: task.issue ?? 0 } })
      : [];
  });
}
