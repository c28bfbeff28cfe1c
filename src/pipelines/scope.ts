import type { Plan } from '../agent/roles/planner.ts';
import { isLockfile } from '../policy/generated.ts';
import { isManifest } from '../policy/manifests.ts';
import { pathMatcher, whyUnwritable } from '../policy/paths.ts';
import type { Change } from '../workspace/repository.ts';

/** The paths and globs that a plan says it will change. */
export const plannedFiles = (plan: Plan) => plan.subtasks.flatMap(({ files }) => files);

/** The changed paths that `scope` does not cover. A lockfile follows its manifest, so no plan needs to name it. */
export function outsideScope(scope: string[], changes: Pick<Change, 'path'>[]): string[] {
  const inScope = pathMatcher(scope);
  const paths = changes.map(({ path }) => path);
  const hasManifest = paths.some((path) => inScope(path) && isManifest(path));
  return paths.filter((path) => !inScope(path) && !(hasManifest && isLockfile(path)));
}

/** A sentence for each changed path that the App may never write. */
export function unwritableReasons(changes: Change[]): string[] {
  const paths = new Set(changes.flatMap(({ path, before }) => [path, before?.path ?? path]));
  return [...paths].flatMap((path) => whyUnwritable(path) ?? []);
}
