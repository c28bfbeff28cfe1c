import { posix } from 'node:path';
import { fileRole, isSample } from '../policy/file-roles.ts';
import type { ChangedFile } from '../text/lines.ts';
import { INERT } from './absent-content.ts';
import type { Tree } from './detect/project.ts';
import { type Findings, listSome } from './judge/findings.ts';
import { allCases, type CheckOutcomes } from './judge/outcome.ts';

const MANIFEST = /\/(package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
const AMONG_TESTS = /(^|\/)(tests?|__tests__)\/.*\//;
/** A type checker reads these, and reports no test. */
const OF_TYPES = /\btests?[-_]d[./]/;
/** Failsafe's tests and those of Gradle's further source sets, which the `test` phase or task leaves out. */
const INTEGRATION_TEST = /(IT|ITCase|(^|\/)src\/\w+Test\/.*)\.(java|kt|groovy|scala)$/;

interface Subject {
  /** The head's tree. */
  project: Tree;
  files: ChangedFile[];
  /** Whether the checks are the repository's own choice. */
  configured: boolean;
}

/** Tests that no check reported: those of a project in a subfolder that the change touches, and integration tests. */
export function judgeUnreached({ project, files, configured }: Subject, head: CheckOutcomes): Partial<Findings> {
  const reported = [...allCases(head), ...[...head.values()].flatMap(({ loadFailures }) => loadFailures)];
  const ran = new Set(reported.map(({ file }) => file));
  const isSilent = [...head.values()].some(({ result }) => result.run.kind === 'test' && !result.report);
  // A suite that names no file may have run any of them.
  if (ran.size === 0 || ran.has(undefined) || isSilent) return {};

  const manifests = project.paths.filter((path) => MANIFEST.test(path) && !isSample(path) && !AMONG_TESTS.test(path));
  const folders = new Set(manifests.map(posix.dirname));
  const ownerOf = (path = '.'): string => (path === '.' || folders.has(path) ? path : ownerOf(posix.dirname(path)));
  const tests = project.paths.filter((path) => fileRole(path) === 'test' && !OF_TYPES.test(path));
  const inSource = files.filter(({ path, after }) => path.endsWith('.rs') && /^\s*#\[(\w+::)*(rs)?test\b/m.test(after));
  const unrun = new Set([...tests, ...inSource.map(({ path }) => path)].map((path) => ownerOf(path)));
  for (const file of ['.', ...ran]) unrun.delete(ownerOf(file || '.'));

  const touched = [...new Set(files.filter(({ path }) => !INERT.test(path)).map(({ path }) => ownerOf(path)))];
  const missed = touched.filter((folder) => unrun.has(folder));
  const unseen = missed.length > 0 ? [`No check ran the tests of ${listSome(missed)}, which this change touches.`] : [];
  const isAll = !configured && missed.length === touched.length;
  const integration = tests.filter((path) => INTEGRATION_TEST.test(path) && !ran.has(path));
  return {
    gaps: isAll ? unseen : [],
    notVerified: [
      ...(isAll ? [] : unseen),
      ...(integration.length > 0 ? [`No check ran the tests in ${listSome(integration)}.`] : []),
    ],
  };
}
