import { expect, test } from 'vitest';
import { fileRole } from '../../src/policy/file-roles.ts';

test.each(
  Object.entries({
    test: 'src/a.test.ts test/a.js __tests__/a.jsx test.js tests/test_a.py app/tests.py a_test.go lib/a/test/b_test.rb lib/a/test/test_b.rb tests/a.rs src/a/tests.rs m/src/test/java/ATest.java',
    fixture:
      'test/fixtures/rows.js test/fixtures/app/jest.config.js test/support/a.js tests/helpers.py internal/testutil/a.go src/testUtils.ts tests/files/a.sql tests/common/mod.rs a/testdata/go.mod src/__snapshots__/a.snap src/__mocks__/fs.js tap-snapshots/test/a.test.cjs src/test/resources/a.xml',
    'runner-settings':
      'tests/conftest.py vitest.config.build.ts jest.config.json .mocharc.yml test/mocha.opts pytest.ini src/setupTests.ts',
    source:
      'src/latest.js packages/test-utils/src/a.ts src/contest.py package.json tests/Cargo.toml spec/openapi.yml src/main/java/a/test/ATest.java lib/rack/test/cookie_jar.rb lib/a/spec/dsl.rb src/fixtures/loader.py vite.config.ts',
  }).flatMap(([role, paths]) => paths.split(' ').map((path) => [path, role])),
)('%s is %s', (path, role) => {
  expect(fileRole(path)).toBe(role);
});
