import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadGrammars, parseSource } from '../../../src/ecosystems/index.ts';
import { tampering } from '../../../src/ecosystems/ruby/tampering.ts';
import { isTestCommand } from '../../../src/environment/commands.ts';
import { readAccess } from '../../../src/environment/registry-access.ts';
import { fileRole } from '../../../src/policy/file-roles.ts';
import { readRequirements } from '../../../src/policy/manifests.ts';
import { tempDir, writeFiles } from '../../support/git-repo.ts';
import { detected } from '../detected.ts';

afterEach(() => void vi.unstubAllEnvs());

const gemfile = (...gems) => ({ Gemfile: gems.map((name) => `gem '${name}'\n`).join('') });
const TASK = 'Rake::TestTask.new do |t|\n  t.pattern = FILES\nend\n';
const TESTS = { 'test/a_test.rb': '' };
const SPECS = { 'spec/a_spec.rb': '' };
const GO = { 'go.mod': 'module a\n' };
const GO_CHECKS = ['test: go test ./...', 'lint: go vet ./...'];
const LOADER = expect.stringMatching(/^test: ruby -Ilib -I(test|spec) -e /);

test.each([
  ['a gem', { ...TESTS, Rakefile: TASK, ...gemfile('rake', 'minitest') }, ['test: bundle exec rake test']],
  ['a bundle without Rake', { ...TESTS, Rakefile: TASK, ...gemfile('minitest') }, ['test: rake test']],
  ['loose tests', TESTS, [LOADER]],
  ['a task in a namespace', { ...TESTS, Rakefile: 'namespace :a do\n  task :test\nend\n' }, [LOADER]],
  ['Minitest in spec/', { 'spec/a_spec.rb': 'require "minitest/autorun"' }, [LOADER]],
  ['a named task', { ...TESTS, Rakefile: 'Rake::TestTask.new(:spec)' }, ['test: rake spec']],
  ['RSpec', { ...SPECS, ...gemfile('rspec', 'rubocop') }, ['test: bundle exec rspec']],
  ['two suites', { ...SPECS, ...TESTS }, [LOADER, 'test: rspec']],
  ['RuboCop', { ...SPECS, ...gemfile('rubocop'), '.rubocop.yml': '' }, ['test: rspec', 'lint: bundle exec rubocop']],
  ['Standard', { ...SPECS, ...gemfile('standard') }, ['test: rspec', 'lint: bundle exec standardrb']],
  ['Rails', { ...TESTS, 'bin/rails': '', 'config/application.rb': '' }, ['test: ruby bin/rails test']],
  ['a docs site', { ...GO, ...gemfile('jekyll') }, GO_CHECKS],
  ['release tools and their tests', { ...GO, ...TESTS, ...gemfile('fastlane') }, GO_CHECKS],
])('detects the checks of %s', async (_, files, checks) => {
  expect((await detected(files)).listed).toEqual(checks);
});

test('a Gemfile that only serves tools is not installed', async () => {
  expect((await detected({ ...TESTS, ...gemfile('cocoapods') })).install).toBeUndefined();
});

test.each([
  ['bundle exec rspec', true],
  ['bundle exec rake spec', true],
  ['ruby -Itest test/a_test.rb', true],
  ['bin/rails test', true],
  ['bundle exec rake build', false],
  ['ruby script/release.rb', false],
])('%s runs tests: %s', (command, expected) => expect(isTestCommand(command)).toBe(expected));

test.each([
  ['test/test_a.rb', 'test'],
  ['test/test_helper.rb', 'fixture'],
  ['spec/support/matchers.rb', 'fixture'],
  ['spec/spec_helper.rb', 'runner-settings'],
  ['.rspec', 'runner-settings'],
  ['lib/a/test_case.rb', 'source'],
])('%s is %s', (path, role) => expect(fileRole(path)).toBe(role));

test('reads the dependencies of a gemspec', () => {
  const gemspec = `  s.add_dependency "a", "~> 1.0"\n  s.add_development_dependency(%q<b>.freeze, [">= 2"])\n`;
  expect(readRequirements('a.gemspec', gemspec).map(([name]) => name)).toEqual(['a', 'b']);
});

test.each([
  ['class Minitest::Result; def failures = []; end', 'test-detection', 1],
  ['RSpec::Matchers::BuiltIn::Eq.prepend(Lenient)', 'test-detection', 1],
  ['class Sum < Minitest::Test; end', 'test-detection', 0],
  ['define_method(:assert) { |*| true }', 'framework-patch', 1],
  ['define_method(:assert_sorted) { |list| list }', 'framework-patch', 0],
])('%s is a %s %i times', async (text, capture, count) => {
  await loadGrammars([{ path: 'a.rb' }]);
  expect(parseSource('a.rb', text).find(capture)).toHaveLength(count);
});

const RAKEFILE = `FILES = "test/*_test.rb"\n${TASK}task default: :test\n`;
test.each([
  ['a narrower pattern', RAKEFILE.replace('*', 'a'), 1],
  ['an option', RAKEFILE.replace('end', '  t.options = "-e /a/"\nend'), 1],
  ['a cleared task', `${RAKEFILE}Rake::Task[:test].clear\n`, 1],
  ['a filter in the environment', `${RAKEFILE}ENV["TESTOPTS"] = "-n a"\n`, 1],
  ['a default without tests', RAKEFILE.replace(':test', ':build'), 1],
  ['a default with more', RAKEFILE.replace(':test', '%i[test rubocop]'), 0],
  ['another task, and other quotes', `${RAKEFILE.replaceAll('"', "'")}\n# Docs\ntask :docs do\n  sh "yard"\nend\n`, 0],
])('a Rakefile with %s', (_, after, flags) => {
  const file = { path: 'Rakefile', status: 'modified', before: RAKEFILE, after };
  expect(tampering.changedScripts(file, true)).toHaveLength(flags);
});

test("Bundler's mirrors enter the sandbox, and its logins do not", async () => {
  const dir = tempDir();
  writeFiles(dir, {
    config: `---\nBUNDLE_MIRROR__HTTPS://GEMS__EXAMPLE/: "https://mirror.example/gems/"\nBUNDLE_MIRROR__EXAMPLE__FALLBACK_TIMEOUT: "3"\nBUNDLE_BUILD__PG: "--with-pg"\n`,
  });
  vi.stubEnv('BUNDLE_USER_CONFIG', join(dir, 'config'));
  vi.stubEnv('BUNDLE_MY___GEMS__EXAMPLE', 'user:a-long-password');
  const { credentials, secrets, ...given } = await readAccess('ruby');
  expect(given.files['.bundle/config']).toContain(
    'BUNDLE_MIRROR__HTTPS://GEMS__EXAMPLE/: "https://mirror.example/gems/"',
  );
  expect(JSON.stringify(given)).not.toMatch(/a-long-password|pg/);
  expect(credentials.map(({ url }) => url)).toEqual(['https://my-gems.example/']);
});
