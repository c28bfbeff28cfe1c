import { looseName, type Requirement } from '../ecosystems/shared/manifests.ts';
import type { ChangedFile } from '../text/lines.ts';
import { addedLines } from '../text/lines.ts';
import type { Flag } from './flag.ts';
import { isLockfile } from './generated.ts';
import { parseRequest, readRequirements } from './manifests.ts';

/** A dependency that a change adds or alters in one manifest. */
export interface ChangedDependency {
  name: string;
  /** Its version or source, as the manifest now has it. */
  spec: string;
  /** All its new entries, `spec` among them. An override is one more. */
  specs: string[];
  /** Its entries before the change. */
  previous: string[];
  flag: Flag;
}

/** Dependencies that a change adds, or whose version or source it changes. Removing one needs nobody's attention. */
export function dependencyChanges(files: ChangedFile[]): ChangedDependency[] {
  return files.flatMap((file): ChangedDependency[] => {
    const { path } = file;
    if (file.status === 'deleted') return [];
    if (file.type === 'submodule') {
      const added = file.status === 'added';
      const message = `The submodule ${path} ${added ? 'was added' : 'points to another commit'}.`;
      return [
        {
          name: path,
          spec: '',
          specs: [''],
          previous: [],
          flag: { kind: added ? 'dependency-added' : 'dependency-changed', message, path },
        },
      ];
    }
    const known = specsByName(readRequirements(file.from ?? path, file.before));
    const wanted = specsByName(readRequirements(path, file.after));
    const lines = wanted.size > 0 ? linesByWord(file) : undefined;
    return [...wanted].flatMap(([name, specs]) => {
      const old = known.get(name);
      const fresh = [...specs].filter((candidate) => !old?.has(candidate));
      const spec = fresh.find((candidate) => parseRequest(path, candidate).sources.length > 0) ?? fresh[0];
      if (spec === undefined) return [];
      const line = lines?.get(looseName(name.split(':').at(-1) ?? '')) ?? lines?.get(looseName(spec));
      const message = old
        ? `The dependency ${showSpec(name)} changed from ${showSpec([...old][0])} to ${showSpec(spec)}.`
        : `The dependency ${showSpec(name)} was added${spec && ` (${showSpec(spec)})`}.`;
      const flag = { kind: old ? 'dependency-changed' : 'dependency-added', message, path, ...(line && { line }) };
      return { name, spec, specs: fresh, previous: [...(old ?? [])], flag };
    });
  });
}

/** Lockfiles that changed although what the manifests ask for did not. Such a change decides what is installed too. */
export function loneLockfiles(files: ChangedFile[]): string[] {
  const asks = (path: string, text: string) => JSON.stringify(readRequirements(path, text));
  if (files.some(({ path, before, after }) => asks(path, before) !== asks(path, after))) return [];
  return files.filter(({ path }) => isLockfile(path)).map(({ path }) => path);
}

function specsByName(requirements: Requirement[]): Map<string, Set<string>> {
  const groups = Map.groupBy(requirements, ([name]) => name);
  return new Map([...groups].map(([name, group]) => [name, new Set(group.map(([, spec]) => spec))]));
}

/** For each word, the first added line that holds it. */
function linesByWord(file: ChangedFile): Map<string, number> {
  const words = addedLines(file).flatMap(({ text, line }) =>
    (text.match(/[\w@.-][\w@./-]*/g) ?? []).map((word) => [looseName(word), line] as const),
  );
  return new Map(words.reverse());
}

/** A source may be a URL with credentials in it. */
export function showSpec(spec: string | undefined): string {
  if (!spec) return 'any version';
  return spec
    .replace(/\/\/[^/\s]*@/g, '//')
    .replace(/\?[^\s"]*/g, '')
    .slice(0, 120);
}
