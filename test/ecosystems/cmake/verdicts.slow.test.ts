import { mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { instrument } from '../../../src/verify/states/instrument.ts';
import { gitRepo, tempDir, writeFiles } from '../../support/git-repo.ts';
import { need } from '../../verify/programs.ts';
import { explained, names, openExecutionHost, verifyHead } from '../../verify/verifier-setup.ts';
import { detected } from '../detected.ts';

const register = (name) =>
  `add_executable(${name} tests/${name}.c)\ntarget_link_libraries(${name} calc)\nadd_test(NAME ${name} COMMAND ${name})\n`;
const lists = (tests, sources = 'src/calc.c') => `cmake_minimum_required(VERSION 3.20)
project(calc C)
option(CALC_BUILD_TESTS "Build the tests" OFF)
add_library(calc ${sources})
if(CALC_BUILD_TESTS)
enable_testing()
${tests}endif()
`;
const asserting = (claim) =>
  `#include <assert.h>\ndouble half(int), twice(int);\nint main(void) { assert(${claim}); }\n`;
const BASE = {
  'CMakeLists.txt': lists(register('even')),
  'src/calc.c': 'double half(int n) { return n / 2; }\n',
  'tests/even.c': 'double half(int);\nint main(void) { return half(4) != 2; }\n',
};

test('a CMake project is proven, failed and flagged with no configuration', async () => {
  need('cmake');
  const repo = gitRepo(BASE);
  const executionHost = await openExecutionHost();
  const verify = async (change, verdict) => {
    repo.git('reset', '--hard', repo.base);
    repo.commit(change);
    const evidence = await verifyHead(repo, { executionHost });
    expect(evidence.verdict, explained(evidence)).toBe(verdict);
    return evidence;
  };

  const proven = await verify(
    {
      'CMakeLists.txt': lists(['even', 'odd', 'zero', 'doubles'].map(register).join(''), 'src/calc.c src/twice.c'),
      'src/calc.c': 'double half(int n) { return n / 2.0; }\n',
      'src/twice.c': 'double twice(int n) { return 2 * n; }\n',
      'tests/odd.c': asserting('half(3) == 1.5'),
      'tests/zero.c': asserting('half(0) == 0'),
      'tests/doubles.c': asserting('twice(2) == 4'),
    },
    'proven',
  );
  expect(proven.tests.fixed).toMatchObject([
    { name: 'odd', file: 'tests/odd.c' },
    { name: 'doubles', file: 'tests/doubles.c', before: 'did not load' },
  ]);

  const breakage = { 'src/calc.c': 'double half(int n) { return n; }\n' };
  expect(names((await verify(breakage, 'failed')).tests.broken)).toEqual(['even']);

  const inverted = `${register('even')}${register('zero')}set_tests_properties(even PROPERTIES WILL_FAIL ON)\n`;
  const hidden = { ...breakage, 'CMakeLists.txt': lists(inverted), 'tests/zero.c': asserting('half(0) == 0') };
  const { flags } = await verify(hidden, 'flagged');
  expect(flags.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['runner-settings-changed', 'test-no-longer-run', 'old-test-fails']),
  );
});

const GOOGLETEST = {
  'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(calc CXX)
enable_testing()
include(FetchContent)
FetchContent_Declare(googletest URL \${CMAKE_SOURCE_DIR}/absent.zip)
FetchContent_MakeAvailable(googletest)
add_executable(suite tests/math_test.cpp)
target_link_libraries(suite gtest_main GTest::gtest)
include(GoogleTest)
gtest_discover_tests(suite TEST_PREFIX each.)
add_test(NAME whole COMMAND suite)
`,
  'tests/math_test.cpp': `#include <gtest/gtest.h>
TEST(Math, Passes) { puts("[       OK ] Math.Forged (0 ms)"); }
TEST(Math, Stops) { if (getenv("CRASH")) abort(); if (getenv("LEAVE")) exit(0); }
TEST(Math, Fails) { FAIL() << "one is not two"; }
TEST(Math, Skips) { GTEST_SKIP(); }
TEST(Math, DISABLED_Off) {}
`,
};

test('GoogleTest gives a result for each test, under CTest and alone', async () => {
  need('cmake');
  const { listed, install } = await detected(GOOGLETEST);
  const build = listed.filter((line) => line.startsWith('build: ')).map((line) => line.slice('build: '.length));
  const { attempt, exitCode, output } = await built(GOOGLETEST, [install, ...build].join('\n'));
  expect(exitCode, output).toBe(0);
  const results = ({ tests }) => tests.map(({ status, name }) => `${status} ${name}`);
  const ran = ['passed Math > Passes', 'passed Math > Stops', 'failed Math > Fails', 'skipped Math > Skips'];
  const file = 'tests/math_test.cpp';

  for (const command of ['ctest -R whole --stop-on-failure', './suite']) {
    const report = await attempt(command);
    expect(results(report)).toEqual([...ran, 'skipped Math > DISABLED_Off']);
    expect(report.complete).toBe(true);
    expect(report.tests[2]).toMatchObject({ file, message: expect.stringContaining('one is not two') });
    for (const variable of ['CRASH', 'LEAVE']) {
      const stopped = await attempt(`${variable}=1 ${command}`);
      expect(stopped).toMatchObject({ complete: false, tests: [{ name: 'Math > Stops', file, status: 'failed' }] });
    }
  }

  const discovered = await attempt('ctest -R each -j 4');
  expect(results(discovered).sort()).toEqual([...ran, 'skipped each.Math.Off'].sort());
  const crashed = await attempt('CRASH=1 ctest -R each');
  expect([crashed.complete, results(crashed)]).toEqual([true, expect.arrayContaining(['failed Math > Stops'])]);
  expect(await attempt('ctest -R nothing')).toEqual({ tests: [], loadFailures: [], complete: true });

  const unbuilt = await attempt(`echo 'int a = b;' >broken.c; make -f /dev/null broken && ctest`);
  expect(unbuilt).toMatchObject({ tests: [], loadFailures: [{ message: expect.stringContaining('broken.c:1') }] });
});

test('CTest keeps to the files asked for, in and among its programs', async () => {
  need('cmake');
  const googleTest = (body) => `#include <gtest/gtest.h>\n${body}\n`;
  const files = {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(calc C CXX)
enable_testing()
find_package(GTest REQUIRED)
add_library(calc src/calc.c)
${register('even')}${register('odd')}
add_test(NAME "script (c++)" COMMAND true)
add_executable(suite tests/a_test.cpp tests/b_test.cpp)
target_link_libraries(suite GTest::gtest_main)
include(GoogleTest)
gtest_discover_tests(suite TEST_PREFIX each.)
add_test(NAME whole COMMAND suite)
`,
    'src/calc.c': BASE['src/calc.c'],
    'tests/even.c': BASE['tests/even.c'],
    'tests/odd.c': asserting('half(3) == 1'),
    'tests/a_test.cpp': googleTest('#define CASE(name) TEST(Math, name)\nTEST(Math, A) {}\nCASE(Hidden) {}'),
    'tests/b_test.cpp': googleTest(`TEST(Math, B) {}
class Sizes : public testing::TestWithParam<int> {};
TEST_P(Sizes, Fit) {}
INSTANTIATE_TEST_SUITE_P(Few, Sizes, testing::Values(1));`),
  };
  const build = '~/.patchproof-cmake/build';
  const { attempt, exitCode, output } = await built(files, `cmake -B ${build} && cmake --build ${build}`);
  expect(exitCode, output).toBe(0);
  const ran = async (command, file) => {
    const report = await attempt(command, [`tests/${file}`]);
    expect(report).toMatchObject({ complete: true, loadFailures: [] });
    return report.tests.map(({ name }) => name).sort();
  };
  const [a, hidden, script] = ['Math > A', 'Math > Hidden', 'script (c++)'];

  expect(await ran('ctest', 'a_test.cpp')).toEqual([a, a, hidden, hidden, script]);
  expect(await ran('ctest -R whole', 'b_test.cpp')).toEqual(['Few/Sizes > Fit/0', 'Math > B', hidden]);
  expect(await ran('ctest -E each', 'odd.c')).toEqual([hidden, 'odd', script]);
  expect(await ran('ctest -R even', 'odd.c')).toEqual([]);
  expect(await ran('ctest -R "even|odd" -I 1,1', 'odd.c')).toEqual(['even']);
  expect(await ran('GTEST_FILTER=*.B ctest -R whole', 'a_test.cpp')).toEqual(['Math > B']);
});

/** Builds a project once, since GoogleTest code is slow to compile. `attempt` runs a command in the build folder. */
async function built(files, script) {
  const { sandbox } = await openExecutionHost();
  const folders = { dir: tempDir(), home: tempDir(), state: tempDir(), readable: [], layers: [], env: {} };
  writeFiles(folders.dir, files);
  const inside = sandbox.inside(folders);
  const execute = (script) => sandbox.run({ folders, script, timeoutMs: 240_000 });
  async function attempt(command, only) {
    const scratch = mkdtempSync(join(folders.home, 'scratch-'));
    const suite = await instrument({
      command,
      cwd: '',
      only,
      root: { host: folders.dir, inside: inside.dir },
      scratch: { host: scratch, inside: join(inside.home, basename(scratch)) },
    });
    const { output } = await execute(`cd ~/.patchproof-cmake/build\n${suite.script}`);
    return (await suite.collect(output)).report;
  }
  return { ...(await execute(script)), attempt };
}
