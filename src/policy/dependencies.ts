import type { ChangedFile } from './changed-file.ts';
import type { Flag } from './flag.ts';
import { addedLines } from './lines.ts';
import { type Requirement, requirementsOf } from './manifests.ts';

/** Dependencies that a change adds, or whose version or source it changes. Removing one needs nobody's attention. */
export function changedDependencies(files: ChangedFile[]): Flag[] {
  return files.flatMap((file) => {
    if (file.status === 'deleted') return [];
    if (file.type === 'submodule') {
      const added = file.status === 'added';
      const message = `The submodule ${file.path} ${added ? 'was added' : 'points to another commit'}.`;
      return { kind: added ? 'dependency-added' : 'dependency-changed', message, path: file.path };
    }
    const known = specsByName(requirementsOf(file.from ?? file.path, file.before));
    const wanted = specsByName(requirementsOf(file.path, file.after));
    const lines = wanted.size > 0 ? linesByWord(file) : undefined;
    return [...wanted].flatMap(([name, specs]): Flag[] => {
      const old = known.get(name);
      const spec = [...specs].find((candidate) => !old?.has(candidate));
      if (spec === undefined) return [];
      const line = lines?.get(normal(name.split(':').at(-1) ?? '')) ?? lines?.get(normal(spec));
      const message = old
        ? `The dependency ${show(name)} changed from ${show([...old][0])} to ${show(spec)}.`
        : `The dependency ${show(name)} was added${spec && ` (${show(spec)})`}.`;
      return [
        { kind: old ? 'dependency-changed' : 'dependency-added', message, path: file.path, ...(line && { line }) },
      ];
    });
  });
}

function specsByName(requirements: Requirement[]): Map<string, Set<string>> {
  const groups = Map.groupBy(requirements, ([name]) => name);
  return new Map([...groups].map(([name, group]) => [name, new Set(group.map(([, spec]) => spec))]));
}

const normal = (word: string) => word.toLowerCase().replace(/[_.]/g, '-');

/** For each word, the first added line that holds it. */
function linesByWord(file: ChangedFile): Map<string, number> {
  const words = addedLines(file).flatMap(({ text, line }) =>
    (text.match(/[\w@.-][\w@./-]*/g) ?? []).map((word) => [normal(word), line] as const),
  );
  return new Map(words.reverse());
}

/** A source may be a URL with credentials in it. */
function show(spec: string | undefined): string {
  if (!spec) return 'any version';
  return spec
    .replace(/\/\/[^/\s]*@/g, '//')
    .replace(/\?[^\s"]*/g, '')
    .slice(0, 120);
}
