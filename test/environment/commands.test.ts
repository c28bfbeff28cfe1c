import { expect, test } from 'vitest';
import { isTestCommand, narrowedTo } from '../../src/environment/commands.ts';

test.each([
  'nyc --reporter lcov mocha',
  'cross-env A=b npx --yes jest@29',
  'node --experimental-vm-modules node_modules/jest/bin/jest.js',
  'node --import tsx --test',
  'node test/index.js',
  'uv run --with pytest-cov python -m pytest',
  'coverage run -m unittest',
  'cargo +stable test --all',
  './gradlew :app:test',
  './gradlew build -x spotlessCheck',
  'mvn verify -DskipTests=false',
  'pnpm -r test',
  'make test',
  'tox -e py-packaging240',
  'tox -e py312-typer',
  './scripts/test.sh',
])('%s runs tests', (command) => expect(isTestCommand(command)).toBe(true));

test.each([
  'eslint test tap',
  'prettier --check a.test.js',
  'tsc -p test',
  'npx eslint --fix a.test.js',
  'echo "jest"',
  'npm run test:types',
  'npm install jest',
  'python -m mypy tests',
  'go vet ./...',
  'mvn package -DskipTests',
  'mvn -B spotless:check',
  './gradlew build -x test',
  './gradlew assemble -x :api:test',
  'tox run --notest -e py',
  'tox -e flake8,mypy,isort',
  'tox -e typecheck,py312-typing,packaging',
  'vitest bench',
])('%s does not', (command) => expect(isTestCommand(command)).toBe(false));

test.each([
  ['jest --ci', true],
  ['jest src', true],
  ['go test ./...', true],
  ['tap', true],
  ['c8 vitest run', true],
  ['bundle exec rspec', true],
  ['ctest --test-dir build', true],
  ['deno test -A', true],
  ['istanbul cover _mocha', false],
  ['./suite --gtest_color=no', false],
  ['make test', false],
])('%s is narrowed: %s', (command, isNarrowed) => {
  expect(narrowedTo({ command, cwd: 'a', only: ['a/a.test.js', 'b/b.test.js'] })).toEqual(
    isNarrowed ? ['a/a.test.js'] : undefined,
  );
});
