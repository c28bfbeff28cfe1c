import { posix } from 'node:path';
import { collect, matcher, syntaxFor } from '../ecosystems/index.ts';
import { makesProject } from '../ecosystems/projects.ts';
import { isInside, parentFolder } from '../ecosystems/shared/folders.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { fileRole, isSample } from '../policy/file-roles.ts';
import type { ChangedFile } from '../text/lines.ts';
import { NOT_CHECKED } from './absent-content.ts';
import { type Findings, listSome } from './judge/findings.ts';
import { allTests, type CheckOutcomes } from './judge/outcome.ts';

const isTypeTest = matcher(({ files }) => files?.typeTests);
const isIntegrationTest = matcher(({ files }) => files?.integrationTests);
const DECLARES_TEST = collect(({ files }) => files?.declaresTest);
const AMONG_TESTS = /(^|\/)(tests?|__tests__)\/.*\//;

interface JudgedChange {
  /** The head's tree. */
  tree: Tree;
  files: ChangedFile[];
  /** Whether the checks are the repository's own choice. */
  configured: boolean;
}

/** Tests that no check reported: those of a project in a subfolder or of a language that the change touches, and integration tests. */
export function judgeUnreached({ tree, files, configured }: JudgedChange, head: CheckOutcomes): Partial<Findings> {
  const reported = [...allTests(head), ...[...head.values()].flatMap(({ loadFailures }) => loadFailures)];
  const ran = new Set(reported.map(({ file }) => file));
  const isSilent = [...head.values()].some(({ result }) => result.run.kind === 'test' && !result.report);
  // A suite that names no file may have run any of them.
  if (ran.size === 0 || ran.has(undefined) || isSilent) return {};

  const manifests = tree.paths.filter(
    (path) => makesProject(posix.basename(path)) && !isSample(path) && !AMONG_TESTS.test(path),
  );
  const folders = new Set(manifests.map(posix.dirname));
  const projectRoot = (path = '.'): string =>
    path === '.' || folders.has(path) ? path : projectRoot(posix.dirname(path));
  const tests = tree.paths.filter((path) => fileRole(path) === 'test' && !isTypeTest(path));
  const inSource = files.filter(({ path, after }) => DECLARES_TEST.some((declares) => declares(path, after)));
  const unrun = new Set([...tests, ...inSource.map(({ path }) => path)].map((path) => projectRoot(path)));
  for (const file of ['.', ...ran]) unrun.delete(projectRoot(file || '.'));

  const touched = files.map(({ path }) => path).filter((path) => !NOT_CHECKED.test(path));
  const missed = [...new Set(touched.map((path) => projectRoot(path)))].filter((folder) => unrun.has(folder));
  const isMissed = (path: string) => missed.includes(projectRoot(path));
  const ofLanguage = configured ? [] : unrunLanguages(tests, files, ran).filter((path) => !isMissed(path));
  const loose = ofLanguage.filter((test) => touched.some((path) => fileRole(path) === 'source' && isFor(test, path)));
  const places = [...new Set([...missed, ...loose.map(testedFolder)])];
  const unseen = places.length > 0 ? [`No check ran the tests of ${listSome(places)}, which this change touches.`] : [];
  const isAll = !configured && touched.every((path) => isMissed(path) || loose.some((test) => isFor(test, path)));
  const others = [
    ...new Set([...ofLanguage, ...tests.filter((path) => isIntegrationTest(path) && !ran.has(path))]),
  ].filter((path) => !loose.includes(path));
  return {
    gaps: isAll ? unseen.map((gap) => `${gap} Name their command under "checks:" in .github/agent.yml.`) : [],
    notVerified: [
      ...(isAll ? [] : unseen),
      ...(others.length > 0 ? [`No check ran the tests in ${listSome(others)}.`] : []),
    ],
  };
}

/** The folder whose code a test with no manifest is for: its own, or the one that holds its folder of tests. */
const testedFolder = (test: string) => parentFolder(test).replace(/(^|\/)(tests?|specs?|__tests__)(\/.*)?$/, '');

/** In a test folder at the root, a file of another language is often only the input of a test. */
const isFor = (test: string, path: string) =>
  testedFolder(test) !== '' && isInside(path, testedFolder(test)) && syntaxFor(test) === syntaxFor(path);

/** The test files of each language that a change is written in and of which no test ran, as with scripts that have no manifest. */
function unrunLanguages(tests: string[], files: ChangedFile[], ran: Set<string | undefined>): string[] {
  const changed = new Set(files.flatMap(({ path }) => (isSample(path) ? [] : (syntaxFor(path) ?? []))));
  for (const file of [...ran, ...tests.filter((path) => ran.has(posix.dirname(path)))]) {
    const syntax = syntaxFor(file ?? '');
    if (syntax) changed.delete(syntax);
  }
  return tests.filter((path) => !isSample(path) && [...changed].some((syntax) => syntax === syntaxFor(path)));
}
