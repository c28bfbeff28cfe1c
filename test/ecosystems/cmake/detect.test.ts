import { expect, test } from 'vitest';
import { fileRole } from '../../../src/policy/file-roles.ts';
import { detected } from '../detected.ts';

const TESTED = 'project(my-calc)\nenable_testing()\nadd_test(NAME a COMMAND a)\n';
const commands = async (files) => (await detected(files)).listed.join('\n');

test('configures and builds outside the checkout, then runs CTest', async () => {
  expect(await detected({ 'CMakeLists.txt': TESTED })).toEqual({
    listed: [
      expect.stringMatching(/^build: cmake -S \. -B ~\/\S+ .*-DCMAKE_BUILD_TYPE=Debug -DBUILD_TESTING=ON/),
      expect.stringMatching(/^build: cmake --build ~\//),
      'test: ctest --test-dir ~/.patchproof-cmake/build --output-on-failure',
    ],
    install: undefined,
  });
});

test('turns on the options for the usual tests, and no others', async () => {
  const on = ['CALC_BUILD_TESTS', 'ENABLE_UNIT_TESTING', 'CALC_TEST', 'MY_CALC_TESTS', 'Calc_BuildTests'];
  const left = ['CALC_BUILD_FUZZ_TESTS', 'CALC_CUDA_TEST', 'DISABLE_TESTS', 'USE_SYSTEM_GTEST', 'USE_LATEST'];
  const options = [...on, ...left, 'CALC_BUILD_DOCS'].map((name) => `option(${name} "" OFF)\n`).join('');
  const listed = await commands({
    'CMakeLists.txt': `${TESTED}${options}cmake_dependent_option(\${PROJECT_NAME}_WITH_TESTS "" OFF "A;B" OFF)`,
    'test/googletest-1.16.0/CMakeLists.txt': 'option(gtest_build_tests "" OFF)',
    'third_party/zip/CMakeLists.txt': 'option(ZIP_BUILD_TESTS "" OFF)',
  });
  expect(listed.match(/(?<=-D)(?!FETCH)\S+(?==ON)/g)).toEqual(['BUILD_TESTING', ...on, 'my-calc_WITH_TESTS']);
  expect(listed).toContain('-DCALC_BUILD_DOCS=OFF');
});

test('turns on a switch that is never declared', async () => {
  expect(await commands({ 'CMakeLists.txt': `if(ENABLE_TESTS)\n${TESTED}endif()` })).toContain('-DENABLE_TESTS=ON');
});

test('starts CTest in the folder that enables testing', async () => {
  const files = { 'CMakeLists.txt': 'add_subdirectory(tests)', 'tests/CMakeLists.txt': TESTED };
  expect(await commands(files)).toContain('--test-dir ~/.patchproof-cmake/build/tests ');
});

test.each([
  ['a Rust crate', { 'Cargo.toml': '[package]\nname = "a"\n' }, TESTED],
  ['a Makefile that tests', { Makefile: 'test:\n\t./run\n' }, TESTED],
  ['a Makefile, with no tests of its own', { Makefile: 'all:\n\tcc a.c\n' }, 'project(a)'],
  ['a Node addon', { 'package.json': '{"scripts":{"lint":"eslint ."}}' }, 'add_library(a SHARED a.cc)'],
  ['a Python extension', { 'setup.py': '' }, `${TESTED}pybind11_add_module(a a.cc)`],
])('changes nothing beside %s', async (_, files, lists) => {
  expect(await detected({ ...files, 'CMakeLists.txt': lists })).toEqual(await detected(files));
});

test.each([
  ['src/parser_test.cc', 'test'],
  ['test_parser.c', 'test'],
  ['tests/ParserTest.cpp', 'test'],
  ['tests/CMakeLists.txt', 'fixture'],
  ['CMakeLists.txt', 'source'],
  ['src/latest.cpp', 'source'],
  ['CTestCustom.cmake.in', 'runner-settings'],
])('%s is %s', (path, role) => expect(fileRole(path)).toBe(role));
