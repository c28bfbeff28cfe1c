import { isInside, pathBetween } from '../ecosystems/shared/folders.ts';
import type { Project } from '../ecosystems/shared/project.ts';
import type { Repository } from '../workspace/repository.ts';

/**
 * The folders of the projects in which some file names a changed project by a relative path, as an import across projects
 * does that no manifest declares.
 */
export async function findMentions(
  repository: Repository,
  commit: string,
  projects: Project[],
  changed: string[],
): Promise<string[]> {
  const folders = [...new Set(projects.map(({ dir }) => dir))].filter(Boolean);
  const reached = new Set(folders.filter((dir) => changed.some((path) => isInside(path, dir))));
  // Each folder that is added is looked for in its turn.
  for (const target of reached) {
    const others = folders.filter((dir) => !reached.has(dir));
    for (const [needle, alike] of Map.groupBy(others, (dir) => pathBetween(dir, target).replace(/^(\.\.\/)+/, '../'))) {
      const args = ['grep', '-l', '-z', '-I', '-F', '-e', needle, commit, '--', ...alike];
      const files = ((await repository.git.textOrNothing(args)) ?? '')
        .split('\0')
        .map((name) => name.slice(commit.length + 1));
      for (const dir of alike) if (files.some((path) => isInside(path, dir) && !path.endsWith('.md'))) reached.add(dir);
    }
  }
  return [...reached];
}
