import { loadGrammars } from '../../../ecosystems/index.ts';
import type { ChangedFile } from '../../../text/lines.ts';
import { type Hunk, parseHunks } from '../../../workspace/patch.ts';
import type { Repository } from '../../../workspace/repository.ts';
import { type CodeChange, compareCode } from './compare.ts';
import { editsFor } from './file-kinds.ts';

/** A change to the program, with each file's hunks, which have no lines of context. */
export interface ReadChange extends CodeChange {
  hunks: Map<string, Hunk[]>;
}

/** Loads the grammars with which `Code` reads these files. */
export function loadCodeGrammars(paths: string[]): Promise<void> {
  return loadGrammars(paths.map((path) => ({ path: editsFor(path)?.parseAs?.(path) ?? path })));
}

export async function readCodeChange(
  repository: Repository,
  base: string,
  head: string,
  files: ChangedFile[],
): Promise<ReadChange> {
  await loadCodeGrammars(files.flatMap(({ path, from = path }) => [path, from]));
  const change = compareCode(files);
  const wanted = new Set(
    change.files.flatMap(({ code, functions, items }) => (functions.length + items.length > 0 ? code.path : [])),
  );
  const hunks = new Map<string, Hunk[]>();
  for (const one of wanted.size > 0 ? await repository.changes(base, head) : []) {
    if (wanted.has(one.path)) hunks.set(one.path, parseHunks(await repository.diff(base, head, one, 0)));
  }
  return { ...change, hunks };
}

/** The lines of a file on head that the change adds or alters. */
export function changedLines({ hunks }: Pick<ReadChange, 'hunks'>, path: string): Set<number> {
  return new Set(hunks.get(path)?.flatMap(({ added }) => added.map(({ line }) => line)));
}
