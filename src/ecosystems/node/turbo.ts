import { posix } from 'node:path';
import { z } from 'zod';
import type { Package, Packages } from './packages.ts';

/** `with` starts tasks side by side, which a list of commands cannot do. */
const tasks = z.record(
  z.string(),
  z.object({ dependsOn: z.array(z.string()).default([]), with: z.never().optional() }),
);
/** Version 1 calls them the pipeline. */
const settings = z.object({ tasks: tasks.optional(), pipeline: tasks.optional() });

interface Task {
  owner: Package;
  name: string;
}

/** What `turbo run` runs for a task of `owners`, each after those that it depends on. Nothing if that is not certain. */
export function turboTasks(name: string, owners: Package[], packages: Packages): Task[] | undefined {
  const { tree, root, workspaces } = packages;
  const overrides = workspaces.flatMap(({ dir }) => ['turbo.json', 'turbo.jsonc'].map((file) => posix.join(dir, file)));
  if (tree.has('turbo.jsonc') || overrides.some((path) => /"(dependsOn|with)"/.test(tree.text(path)))) return undefined;
  const read = settings.safeParse(tree.has('turbo.json') ? tree.parse('turbo.json', JSON.parse) : {}).data;
  const defined = new Map(Object.entries({ ...read?.pipeline, ...read?.tasks }));
  if (!read || defined.has(`//#${name}`)) return undefined;

  const packageLabel = (owner: Package) => (owner === root ? '//' : owner.name);
  const named = (from: Package, dependency: string): Task[] => {
    const [, upstream, label, task = ''] = /^(\^)?(?:(.+)#)?(.*)$/s.exec(dependency) ?? [];
    const isMeant = (one: Package) =>
      upstream
        ? one !== root && Object.hasOwn(from.needs, one.name ?? '')
        : label
          ? packageLabel(one) === label
          : one === from;
    return packages.all.filter(isMeant).map((owner) => ({ owner, name: task }));
  };
  const ordered: Task[] = [];
  const seen = new Set<string>();
  const visit = (task: Task) => {
    const id = `${task.owner.dir}#${task.name}`;
    if (seen.has(id)) return;
    seen.add(id);
    const { dependsOn = [] } = defined.get(`${packageLabel(task.owner)}#${task.name}`) ?? defined.get(task.name) ?? {};
    for (const dependency of dependsOn) named(task.owner, dependency).forEach(visit);
    ordered.push(task);
  };
  for (const owner of owners) visit({ owner, name });
  return ordered;
}
