export type FileRole = 'test' | 'fixture' | 'runner-settings' | 'source';

const SCRIPT = /\.[cm]?[jt]sx?$/;

const SETTINGS = [
  /^(jest|vitest|ava|karma|playwright|cypress|nyc|c8|wdio|web-test-runner)([.-][\w.-]+)?\.conf(ig)?(\.[\w-]+)?\.(json|[cm]?[jt]s)$/,
  /^(jest|vitest)[.-](setup|workspace|projects|preset)\b/,
  /^(setup-?tests?|tests?[.-]setup|setup-?(jest|vitest))\.[cm]?[jt]sx?$/i,
  /^\.(mocharc|taprc|nycrc|c8rc|coveragerc|env\.test)(\.|$)/,
  /^(mocha\.opts|jasmine\.json|bunfig\.toml|conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py)$/,
  /^(nextest\.toml|junit-platform\.properties|testng\.xml)$/,
];

/** They describe a package, even one that lives in a test folder. */
const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|go\.(mod|sum)|pom\.xml|build\.gradle(\.kts)?)$/;

const TEST_NAME = [
  /[._-](test|spec|test-d|cy)\.[cm]?[jt]sx?$/,
  /^(tests?|test-.+)\.[cm]?[jt]sx?$/,
  /^(test_.*|.*_tests?|tests?)\.py$/,
  /_test\.(go|rs|rb|exs|c|cc|cpp)$|_spec\.rb$|\.bats$/,
  /^tests?\.rs$/,
  /[_-](unit)?tests?\.(cc|cpp|cxx)$/,
];
const CPP_TEST_NAME = /^test_(?!helper|util|main).*\.(cc|cpp|cxx)$|Tests?\.(cc|cpp|cxx)$/;
const JVM_TEST_NAME = /^Test[A-Z_].*\.(java|kt|groovy|scala)$|(Tests?|TestCase|IT|Spec)\.(java|kt|groovy|scala)$/;

const TEST_FOLDER =
  /^(tests?|specs?|__tests?__|e2e|(unit|integration|functional|e2e)[-_]?tests?|tests?[-_](d|unit|integration|e2e))$/i;
const DATA_FOLDER = /^(__(snapshots|fixtures|mocks|testfixtures)__|tap-snapshots|test[-_]?(data|fixtures))$/i;
const HELPER = /^_*(fixtures?|snapshots?|helpers?|support|utils?|common|mocks?|setup|test[-_]?(helpers?|utils?))_*$/i;

/** Unless it is a package of its own, which has users. */
const HELPER_AMONG_SOURCE = /(^|(?<!packages)\/)_*test[-_]?(utils?|helpers?|support)_*[/.]/i;

/** What a file is to the test suite. Snapshots and test helpers are fixtures. */
export function fileRole(path: string): FileRole {
  const folders = path.split('/');
  const name = folders.pop() ?? '';
  const start = folders.findIndex((folder) => TEST_FOLDER.test(folder));
  const below = start === -1 ? undefined : folders.slice(start + 1);

  if (folders.some((folder) => DATA_FOLDER.test(folder)) || folders[0] === 'fixtures') return 'fixture';
  if (below?.some((folder) => /^fixtures?$/.test(folder))) return 'fixture';
  if (SETTINGS.some((pattern) => pattern.test(name))) return 'runner-settings';
  if (isSnapshot(path)) return 'fixture';
  if (MANIFEST.test(name) || /(^|\/)src\/main\//.test(path)) return 'source';
  if (TEST_NAME.some((pattern) => pattern.test(name))) return 'test';
  if (!below) return HELPER_AMONG_SOURCE.test(path) ? 'fixture' : 'source';
  if (JVM_TEST_NAME.test(name) || CPP_TEST_NAME.test(name) || /^test.*\.py$|^(test|spec)_(?!helper).*\.rb$/.test(name))
    return 'test';
  // Mocha, tap, node:test and Cargo run whatever the folder holds.
  const runsByPlace = SCRIPT.test(name) || name.endsWith('.rs');
  const helps = name.startsWith('_') || [...below, name.split('.')[0] ?? ''].some((part) => HELPER.test(part));
  if (runsByPlace) return helps ? 'fixture' : 'test';
  // A `spec` folder is as often a specification that the code reads.
  return /^specs?$/.test(folders[start] ?? '') ? 'source' : 'fixture';
}

export function isSnapshot(path: string): boolean {
  return /\.(snap|snapshot|ambr|golden)$|(^|\/)(__snapshots__|tap-snapshots)\//.test(path);
}

/** Programs and data that tests feed to the code: what looks like a test or an exit there is not one. */
export function isSample(path: string): boolean {
  return /(^|\/)_*(fixtures?|test[-_]?data|testfixtures|(tap-)?snapshots)_*\//.test(path);
}
