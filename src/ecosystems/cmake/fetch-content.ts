import { quote } from '../../text/quote.ts';
import type { Install } from '../shared/project.ts';
import { digest, type Tree } from '../shared/tree.ts';
import { type CMakeCommand, printCommand, unquote } from './listfile.ts';

const FOLDER = '.patchproof-cmake/fetched';
const fetchedFolder = (tree: Tree) => tree.home(FOLDER).replace('~', '$HOME');

/** Makes CMake take its sources from set-up. Every project gets these flags, since a change may add its first content. */
export const useFetched = (tree: Tree): string =>
  `-DFETCHCONTENT_BASE_DIR="${fetchedFolder(tree)}" -DFETCHCONTENT_FULLY_DISCONNECTED=ON --no-warn-unused-cli`;

/** Takes the place of GoogleTest's sources, and gives the installed libraries under both of their usual names. */
const INSTALLED_GOOGLETEST = `cmake_minimum_required(VERSION 3.14)
project(googletest CXX)
find_package(GTest CONFIG REQUIRED)
file(WRITE "\${PROJECT_BINARY_DIR}/empty.cc" "")
foreach(name gtest gtest_main gmock gmock_main)
  if(TARGET GTest::\${name})
    set_target_properties(GTest::\${name} PROPERTIES IMPORTED_GLOBAL TRUE)
    add_library(\${name} STATIC "\${PROJECT_BINARY_DIR}/empty.cc")
    target_link_libraries(\${name} PUBLIC GTest::\${name})
  elseif(NEEDS_GMOCK)
    message(FATAL_ERROR "GoogleMock is not installed.")
  endif()
endforeach()`;

/** Where Debian and Ubuntu put GoogleTest's sources. */
const SYSTEM_SOURCES = '/usr/src/googletest';

/** Fetches what the project declares to FetchContent, by configuring it once with `flags`. Nothing if it declares none. */
export function fetchContent(tree: Tree, commands: CMakeCommand[], flags: string): Install | undefined {
  const calls = commands.filter(({ name }) => name.startsWith('fetchcontent_'));
  const names = calls.flatMap(({ name, args: [first = ''] }) => (name.endsWith('_declare') ? unquote(first) : []));
  if (names.length === 0) return undefined;
  const printed = calls.map(printCommand).join('\n');
  const versions = commands.filter(({ name, args }) => name === 'set' && printed.includes(`\${${args[0]}}`));
  const needsMock = commands.some(({ args }) => args.some((word) => /^(GTest::)?gmock(_main)?$/.test(word)));
  const googleTest = names.find((name) => /^g(oogle)?[-_]?test$/i.test(name));
  return {
    command: 'cmake (FetchContent)',
    script: [
      `fetched="${fetchedFolder(tree)}" scratch=$(mktemp -d) provided=()`,
      'mkdir -p "$fetched"',
      ...(googleTest ? [provideGoogleTest(googleTest, needsMock)] : []),
      `cmake -S . -B "$scratch/build" ${flags} -DFETCHCONTENT_BASE_DIR="$fetched" "\${provided[@]}" 2>&1 | tee "$scratch/log"`,
      'rm -rf "$fetched"/*-build "$fetched"/*-subbuild',
      // Any other error is for the checks to report.
      `! grep -qE '(Build|CMake) step for .* failed|Failed to clone|Each download failed' "$scratch/log"`,
    ].join('\n'),
    inputs: digest([printed, versions]),
    outputs: [tree.home(FOLDER)],
  };
}

/**
 * A script that uses the system's GoogleTest, if there is one, for the content called `name`. FetchContent's own
 * `FETCHCONTENT_TRY_FIND_PACKAGE_MODE` would look for a package of that name, and the package is called GTest.
 */
function provideGoogleTest(name: string, needsMock: boolean): string {
  return `sources="$fetched/${name.toLowerCase()}-src"
mkdir -p "$sources" && echo ${quote(INSTALLED_GOOGLETEST)} >"$sources/CMakeLists.txt"
if cmake -S "$sources" -B "$scratch/probe" -DNEEDS_GMOCK=${needsMock} >/dev/null 2>&1 ||
  { rm -r "$sources" && cp -r ${SYSTEM_SOURCES} "$sources" 2>/dev/null; }; then
  provided=("-DFETCHCONTENT_SOURCE_DIR_${name.toUpperCase()}=$sources")
fi`;
}
