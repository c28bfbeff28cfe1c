import { syntaxFor } from '../../ecosystems/index.ts';
import { parentFolder } from '../../ecosystems/shared/folders.ts';
import { explainOutput } from '../output/obstacles.ts';
import type { Comparison, Findings } from './findings.ts';
import { allTests } from './outcome.ts';

const MAKE_IT_BUILD = 'Make it build on the base, or provide what it needs in .github/agent.yml.';

/** A package is the files of one folder, and a module has its code under `src`. A runner may name a test's package for its file. */
const belongsTo = (path: string, folder: string) =>
  path === folder || parentFolder(path) === folder || path.startsWith(`${folder}/src/`);

/** A change to the code of a package or a module that builds on neither side has never been compiled, let alone tested. */
export function judgeUnloadedFolders({ base, head, files, checks }: Comparison): Partial<Findings> {
  const code = files.filter(({ path, status }) => status !== 'deleted' && syntaxFor(path)).map(({ path }) => path);
  const tested = allTests(head).flatMap(({ file, status }) => (file && status === 'passed' ? file : []));
  const gaps = new Map<string, string>();
  for (const { name } of checks.filter(({ advisory }) => !advisory)) {
    for (const { file: folder, message } of head.get(name)?.loadFailures ?? []) {
      if (!folder || !base.get(name)?.loadFailures.some(({ file }) => file === folder)) continue;
      if (
        !code.some((path) => path !== folder && belongsTo(path, folder)) ||
        tested.some((file) => belongsTo(file, folder))
      )
        continue;
      const why = explainOutput(message, MAKE_IT_BUILD);
      gaps.set(folder, `The change alters ${folder}, which builds on neither side. ${why}`);
    }
  }
  return { gaps: [...gaps.values()] };
}
