import { z } from 'zod';
import type { RepositoryConfig } from '../config/repository.ts';
import type { ChangedFile } from './changed-file.ts';
import { changedDependencies } from './dependencies.ts';
import type { Flag } from './flag.ts';
import { isProtected } from './protected.ts';

export const gate = z.enum(['interface', 'data', 'dependencies', 'auth', 'protected']);
export type Gate = z.infer<typeof gate>;

const SUBJECTS: Record<Gate, string> = {
  interface: 'a public interface',
  data: 'stored data',
  dependencies: 'dependencies',
  auth: 'authentication',
  protected: 'a protected path',
};

/** What in the App's own work needs a writer's approval: what the plan declared, and what the diff shows. */
export function unapprovedGates(declared: Gate[], files: ChangedFile[], config: RepositoryConfig): Flag[] {
  if (config.approval === 'never') return [];
  const guarded = files
    .flatMap(({ path, from }) => (from ? [from, path] : [path]))
    .filter((path) => isProtected(path, config.protected));
  const shown: Partial<Record<Gate, Pick<Flag, 'path' | 'line'>[]>> = {
    protected: guarded.map((path) => ({ path })),
    dependencies: changedDependencies(files),
  };
  const flags = gate.options.flatMap((name) => {
    const places = shown[name]?.length ? shown[name] : declared.includes(name) ? [{}] : [];
    const message = `This changes ${SUBJECTS[name]}, which needs a maintainer's approval.`;
    return places.map((place) => ({ ...place, kind: 'unapproved-gate', message }));
  });
  if (config.approval === 'risky') return flags;
  return [
    { kind: 'unapproved-gate', message: "This repository wants a maintainer's approval of every plan." },
    ...flags,
  ];
}
