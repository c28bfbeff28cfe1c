import type { Ecosystem } from '../api.ts';
import { actions } from './actions.ts';
import { detectCMake, READS } from './detect.ts';
import { edits } from './edits.ts';
import { LISTFILE } from './listfile.ts';
import { output } from './output.ts';
import { changedRegistrations, registrations } from './registrations.ts';
import { ctest } from './runner.ts';
import { syntax } from './syntax.ts';
import { TEST_FILE } from './test-files.ts';
import { toolchains } from './toolchains.ts';

/** C and C++, with CMake, CTest and GoogleTest. */
export const ecosystem: Ecosystem = {
  id: 'cmake',
  toolchains,
  // A CMakeLists.txt is not listed as a manifest: most belong to a larger project, and one among tests goes with them.
  files: {
    tests: TEST_FILE,
    testsInTestFolder: /Tests?\.(cc|cpp|cxx)$/,
    runnerSettings: [/^CTestCustom\.cmake(\.in)?$/],
    generated: /\.pb\.(cc|h)$/,
    byProducts: [
      'CMakeFiles/',
      'CMakeCache.txt',
      'CTestTestfile.cmake',
      'cmake_install.cmake',
      '**/Testing/Temporary/',
    ],
    stray: /(^|\/)(CMakeFiles\/|CMakeCache\.txt$)/,
  },
  reads: () => READS,
  roots: /^CMakeLists\.txt$/,
  detect: detectCMake,
  // Beside another language's tests, CMake most often builds a native extension.
  isFallback: true,
  actions,
  runners: [ctest],
  commands: {
    programs: { cmake: /^(cmake|ctest)$/ },
    kinds: { build: /^cmake (?!-[EP] |--install |.*(--target|-t) (test|check)\b)/, format: /^clang-format(\s|$)/ },
    buildsIn: ({ program, args }) =>
      program === 'cmake' && !/^(-[EP]|--(build|install|version))$/.test(args[0] ?? '')
        ? { folder: /(?:^| )-B ?(\S+)/.exec(args.join(' '))?.[1] ?? '', settings: args }
        : undefined,
  },
  syntax,
  writesExtensions: true,
  output,
  edits,
  tampering: {
    embeddedSettings: { 'CMakeLists.txt': registrations, '*.cmake': registrations },
    changedScripts: changedRegistrations,
    switches: [
      {
        file: LISTFILE,
        line: /^[^#]*(\b(WILL_FAIL|DISABLED|SKIP_(RETURN_CODE|REGULAR_EXPRESSION)|G?TEST_FILTER|gtest_filter|CTEST_CUSTOM_TESTS_IGNORE|D?NDEBUG)\b)/,
        kind: 'runner-settings-changed',
      },
      { file: /(^|\/)CMakePresets\.json$/, line: /"(filter|exclude|GTEST_FILTER)"/, kind: 'runner-settings-changed' },
    ],
  },
};
