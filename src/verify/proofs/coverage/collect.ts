import { mkdir, realpath } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { HostileFolder } from '../../../ecosystems/shared/report-files.ts';
import { fileRole } from '../../../policy/file-roles.ts';
import type { Attempt } from '../../states/result.ts';
import type { TestSelection } from '../../states/selection.ts';
import { Code } from '../change/code.ts';
import { editsFor, isProduct } from '../change/file-kinds.ts';
import { changedLines, loadCodeGrammars, type ReadChange } from '../change/read.ts';
import type { Scratch, ScratchPlan } from '../scratch.ts';
import { hitName, LOADED, type MarkedFile, markedText, planMarks } from './marks.ts';

const FOLDER = '.patchproof-marks';

/** What one run of a marked tree showed. */
export interface MarkedRun {
  attempt: Attempt;
  /** By `hitName`, with each file's place in the list as its id. */
  hits: Set<string>;
  /** The test files that were marked too, each with whether its mark was reached. They show whether marks work here. */
  canaries: { path: string; isHit: boolean }[];
}

/** The marks for all of a change's product code. */
export function planCoverage(change: ReadChange): MarkedFile[] {
  return change.files
    .filter(({ code }) => isProduct(code.path))
    .map((file) => planMarks(file, changedLines(change, file.code.path)))
    .filter(({ lines, functions }) => lines.size + functions.length > 0);
}

/** Runs tests on head with the marks in it. `testFiles` are some of the files that will run. */
export async function runMarked(
  scratch: Scratch,
  files: MarkedFile[],
  testFiles: string[],
  plan: Pick<ScratchPlan, keyof TestSelection | 'limitMs'>,
): Promise<MarkedRun> {
  const canaries = await chooseCanaries(scratch, files, testFiles);
  const hits = new Set<string>();
  let home = '';
  const attempt = await scratch.run({
    ...plan,
    state: 'head',
    side: 'head',
    repeat: true,
    label: 'coverage',
    async edit({ folders }) {
      home = await realpath(folders.home);
      await mkdir(join(home, FOLDER));
      // The path is in the code itself, so it reaches a child process whatever that does to its environment.
      const folder = posix.join(scratch.session.executionHost.sandbox.inside(folders).home, FOLDER);
      const all = [...files, ...canaries.map((code) => ({ code, sites: [] }))];
      return scratch.rewrite(
        scratch.head.commit,
        new Map(all.map((file, id) => [file.code.path, markedText(file, folder, id)])),
      );
    },
    async inspect() {
      for (const path of await new HostileFolder(home, { bytes: 0, files: 0 }).list(FOLDER))
        hits.add(posix.basename(path));
    },
  });
  const isHit = (at: number) => hits.has(hitName(files.length + at, LOADED));
  return { attempt, hits, canaries: canaries.map(({ path }, at) => ({ path, isHit: isHit(at) })) };
}

/** One test file for each interpreted language. Its tests may run where no file can be written, as in a browser. */
async function chooseCanaries(scratch: Scratch, files: MarkedFile[], testFiles: string[]): Promise<Code[]> {
  const languages = new Set(files.map(({ code }) => code.edits).filter(({ isCompiled }) => !isCompiled));
  const paths = [...languages].flatMap(
    (edits) => testFiles.find((path) => editsFor(path) === edits && fileRole(path) === 'test') ?? [],
  );
  await loadCodeGrammars(paths);
  return [...(await scratch.read(paths))].flatMap(([path, text]) => Code.parse(path, text) ?? []);
}
