import { syntaxFor } from '../../ecosystems/index.ts';
import { makesProject } from '../../ecosystems/projects.ts';
import { parentFolder } from '../../ecosystems/shared/folders.ts';
import { fileName } from '../../text/lines.ts';
import { NOT_CHECKED } from '../absent-content.ts';
import { explainOutput } from '../output/obstacles.ts';
import type { Comparison, Findings } from './findings.ts';
import { allTests } from './outcome.ts';

const MAKE_IT_BUILD = 'Make it build on the base, or provide what it needs in .github/agent.yml.';

/** A package is the files of one folder, and a module has its code under `src`. A runner may name a test's package for its file. */
const belongsTo = (path: string, folder: string) =>
  path === folder || parentFolder(path) === folder || path.startsWith(`${folder}/src/`);

/** A change to the code of a package or a module that builds on neither side has never been compiled, let alone tested. */
export function judgeUnloadedFolders({ base, head, files, checks }: Comparison): Partial<Findings> {
  const isBuilt = (path: string) =>
    syntaxFor(path) || makesProject(fileName(path)) || (path.includes('/src/') && !NOT_CHECKED.test(path));
  const code = files.flatMap(({ path, from = path }) => [path, from]).filter(isBuilt);
  const tested = allTests(head).flatMap(({ file, status }) => (file && status === 'passed' ? file : []));
  const isUntried = (folder: string) =>
    code.some((path) => path !== folder && belongsTo(path, folder)) && !tested.some((file) => belongsTo(file, folder));
  const gaps = new Map<string, string>();
  for (const { name } of checks.filter(({ advisory }) => !advisory)) {
    const onBase = base.get(name)?.loadFailures.map(({ file }) => file) ?? [];
    for (const { file: folder, message } of head.get(name)?.loadFailures ?? []) {
      if (folder === undefined || !onBase.includes(folder) || !isUntried(folder)) continue;
      const sentence = `The change alters ${folder || 'the package at the root'}, which builds on neither side.`;
      gaps.set(folder, `${sentence} ${explainOutput(message, MAKE_IT_BUILD)}`);
    }
  }
  return { gaps: [...gaps.values()] };
}
