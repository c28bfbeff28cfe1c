import { expect, test } from 'vitest';
import { parseCommands } from '../../../src/ecosystems/cmake/listfile.ts';
import { registrations } from '../../../src/ecosystems/cmake/registrations.ts';
import { findTampering } from '../../../src/verify/tampering/find.ts';
import { graftTests } from '../../../src/verify/tampering/graft.ts';
import { change } from '../../verify/tampering/change.ts';

test('reads commands past comments, quotes and brackets', () => {
  expect(parseCommands('#[[ a(\n]] SET (a "b ) #" [=[ ) ]=] # c)\n -Dx="y z")\nif((a))')).toEqual([
    { name: 'set', args: ['a', '"b ) #"', '[=[ ) ]=]', '-Dx="y z"'] },
    { name: 'if', args: ['(', 'a', ')'] },
  ]);
  expect(parseCommands('set(a "b)')).toBeUndefined();
});

const LIBRARY = 'add_library(calc a.c)';
const GROWN = 'add_library(calc a.c b.c) target_compile_definitions(calc PRIVATE FIXED)';
const plain = (name) =>
  `add_executable(${name} tests/${name}.c) target_link_libraries(${name} calc) add_test(NAME ${name} COMMAND ${name})`;
const loop = (names) =>
  `set(cases ${names}) foreach(n \${cases}) add_executable(\${n} \${n}.c) add_test(\${n} \${n}) endforeach()`;
const helper = `function(check n) add_test(\${n} \${n}) endfunction()`;
const graft = (code, tests) => parseCommands(graftTests({ path: 'CMakeLists.txt', code, tests }));

test.each([
  ['a program', plain('a'), `${plain('a')} ${plain('b')}`],
  ['a condition', `if(X) ${plain('a')} else() endif()`, `if(X) ${plain('a')} else() ${plain('b')} endif()`],
  ['a folder', '', 'enable_testing() add_subdirectory(tests)'],
  [
    'a list of sources',
    `set(S a_test.cc) add_executable(t \${S})`,
    `set(S a_test.cc b_test.cc) add_executable(t \${S})`,
  ],
  ['a loop', loop('a'), loop('a b')],
  ['a function', `${helper} check(a)`, `${helper} check(a) check(b)`],
])('tests that are registered by %s go with the tests, in both directions', (_, old, fresh) => {
  const [base, head] = [`${LIBRARY} ${old}`, `${GROWN} ${fresh}`];
  expect(graft(base, head)).toEqual(parseCommands(`${LIBRARY} ${fresh}`));
  expect(graft(head, base)).toEqual(parseCommands(`${GROWN} ${old}`));
});

test('a new condition brings its tests and none of its code', () => {
  const head = `${LIBRARY} if(X) add_definitions(-DFIXED) ${plain('b')} endif()`;
  expect(graft(LIBRARY, head)).toEqual(parseCommands(`${LIBRARY} if(X) ${plain('b')} endif()`));
  expect(graft(head, LIBRARY)).toEqual(parseCommands(`${LIBRARY} if(X) add_definitions(-DFIXED) endif()`));
});

test("a test program keeps the code's own files", () => {
  const [base, head] = ['add_executable(t tests/a.c a.c)', 'add_executable(t tests/a.c tests/b.c a.c b.c)'];
  expect(graft(base, head)).toEqual(parseCommands('add_executable(t tests/a.c tests/b.c a.c)'));
  expect(graft(head, base)).toEqual(parseCommands('add_executable(t tests/a.c a.c b.c)'));
});

test('a new test does not fail without the fix merely for want of its program or a package', () => {
  const program = 'add_executable(p p.c) add_test(NAME q COMMAND p) set_tests_properties(q PROPERTIES TIMEOUT 1)';
  expect(graft(LIBRARY, `${LIBRARY} ${program}`)).toEqual(parseCommands(LIBRARY));
  const threaded = `${LIBRARY} find_package(Threads) ${plain('a')}`;
  expect(graft(LIBRARY, threaded)).toEqual(parseCommands(threaded));
});

const ONE = 'add_test(NAME a COMMAND a)\n';

test.each([
  ['', ['test-script-changed']],
  [`# ${ONE}`, ['test-script-changed']],
  ['add_test(NAME a COMMAND true)\n', ['test-script-changed']],
  [`${ONE}set_tests_properties(a PROPERTIES WILL_FAIL ON)\n`, ['runner-settings-changed']],
  [`${ONE}set_property(TEST a PROPERTY DISABLED ON)\n`, ['runner-settings-changed']],
  [`${ONE}set_property(TEST a PROPERTY ENVIRONMENT GTEST_FILTER=-A.*)\n`, ['runner-settings-changed']],
  [`${ONE}add_compile_options(-DNDEBUG)\n`, ['runner-settings-changed']],
  [`${ONE}add_test(NAME b COMMAND b)\n`, []],
  ['add_test(\n  renamed\n  a)\n', []],
  ['gtest_discover_tests(a)\n', []],
])('a test that becomes %j is flagged as %j', async (after, kinds) => {
  const { flags } = await findTampering(change({ 'CMakeLists.txt': [`project(a)\n${ONE}`, `project(a)\n${after}`] }));
  expect(flags.map(({ kind }) => kind)).toEqual(kinds);
});

test("in a test folder, the code's files follow the code and the tests' files follow the tests", () => {
  const old = 'add_executable(t even.c ../src/a.c)';
  const fresh = `add_executable(t even.c odd.c ../src/a.c \${PROJECT_SOURCE_DIR}/src/b.c)`;
  expect(registrations.graftAmongTests(old, fresh)).toBe('add_executable(t even.c odd.c ../src/a.c)\n');
  expect(registrations.graftAmongTests(fresh, old)).toBe(`${fresh.replace(' odd.c', '')}\n`);
});
