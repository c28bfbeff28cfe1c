import { posix } from 'node:path';
import { quote } from '../../text/quote.ts';
import type { Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';

const SETTINGS_FILES = ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml', 'conftest.py'];
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$|^tests?\/.*\.py$/;
const FOUND_BY_PYTEST = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const FOUND_BY_UNITTEST = /(^|\/)test\w*\.py$/;
/** A name that neither runner looks for. Beside usual names, such a file more often holds cases that others import. */
const ENDS_IN_TESTS = /^(?=[\w./-]+$)(.*\/)?tests?\/(.*\/)?(?!run_|all_)[^/]*_tests\.py$/;
const AMONG_TESTS = /(^|\/)tests?\/|\/tests\.py$/;
/** Elsewhere, many files of such a name are helpers, or scripts that would end the run if they were imported. */
const HOLDS_TESTS = /TestCase\b|^def test_\w+\(\)|^[ \t]+(async )?def test\w*\(self\)/m;
const STARTS_DJANGO = /DJANGO_SETTINGS_MODULE|--ds\b|django\.setup\(|settings\.configure\(/;
const PYTEST = 'python3 -m pytest';
const DJANGO = 'python3 manage.py test';

/** The commands that run a project's tests. `hasSection` is whether a shared settings file has one called `pytest`. */
export function pythonTestChecks(tree: Tree, hasSection: boolean): Project['checks'] {
  const conftests = tree.paths.filter((path) => posix.basename(path) === 'conftest.py');
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', ...SETTINGS_FILES, ...conftests]
    .map((path) => tree.text(path))
    .join('\n');
  const configured = hasSection || tree.has(...SETTINGS_FILES) || /^\[tool:pytest\]/m.test(settings);
  const namesTests = configured && /^[^#\n]*(python_files|--doctest-(modules|glob))/m.test(settings);
  if (!namesTests && !tree.hasMatch(TEST_FILE) && !tree.hasMatch(ENDS_IN_TESTS)) return [];
  const suite = (run: string) => ({ name: 'test', kind: 'test' as const, run });
  const beside = (name: string, run: string) => ({ name, kind: 'other' as const, run });
  const withFixtures = conftests.map(posix.dirname).filter((folder) => /(^|\/)tests?$/.test(folder));

  // Django's runner passes over plain functions, and pytest cannot load Django's tests unless it is set up to.
  if (tree.has('manage.py') && !(STARTS_DJANGO.test(settings) && (configured || withFixtures.length > 0))) {
    if (configured) return [suite(PYTEST), beside('django', DJANGO)];
    const folders = withFixtures.map((folder) => quote(`./${folder}`)).join(' ');
    return [suite(DJANGO), ...(folders ? [beside('pytest', `${PYTEST} ${folders}`)] : [])];
  }
  const run = configured ? PYTEST : guessedCommand(tree, withFixtures.length > 0);
  const starts = !configured && run.startsWith(PYTEST) ? hookRoots(tree) : [];
  return [suite(run), ...starts.map((start) => beside('unittest', `python3 -m unittest discover -s ${quote(start)}`))];
}

/** Where unittest must start to meet each `load_tests`, which often adds doctests and which pytest does not call. */
function hookRoots(tree: Tree): string[] {
  const hooked = tree.paths.filter((path) => /^def load_tests\(/m.test(tree.text(path)));
  return [...new Set(hooked.map((path) => discoveryRoot(path, tree)))];
}

function guessedCommand(tree: Tree, hasFixtures: boolean): string {
  // pytest runs unittest cases too, but does not look in a file called tests.py unless it is told to.
  const missed = tree.paths
    .filter((path) => /^[\w./-]+$/.test(path) && FOUND_BY_UNITTEST.test(path) && !FOUND_BY_PYTEST.test(path))
    .filter((path) => (AMONG_TESTS.test(path) ? /TestCase|def test/ : HOLDS_TESTS).test(tree.text(path)));
  const endingInTests = tree.hasMatch(FOUND_BY_PYTEST) ? [] : tree.paths.filter((path) => ENDS_IN_TESTS.test(path));
  const needsPytest = hasFixtures || tree.hasMatch(FOUND_BY_PYTEST) || endingInTests.length > 0;
  if (!needsPytest && missed.every((path) => discoveryRoot(path, tree) === '.')) return 'python3 -m unittest discover';
  const further = [...new Set([...endingInTests, ...missed])];
  const option = quote(`python_files=test_*.py *_test.py ${further.join(' ')}`);
  return further.length > 0 ? `${PYTEST} -o ${option}` : PYTEST;
}

/** The folder from which unittest's discovery reaches a file: it enters only packages. */
function discoveryRoot(path: string, tree: Tree): string {
  const folder = posix.dirname(path);
  return folder !== '.' && tree.has(`${folder}/__init__.py`) ? discoveryRoot(folder, tree) : folder;
}
