import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { gitRepo, tempDir, writeFiles } from '../../support/git-repo.ts';
import { privateRegistry } from '../../support/private-registry.ts';
import { TOKEN } from '../../support/registry.ts';
import { explained, names, openExecutionHost, verifierFor, verifyHead } from '../../verify/verifier-setup.ts';
import { run } from '../run-suite.ts';

const RAKEFILE = `require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n`;

describe.each([
  {
    command: 'rake test',
    file: (name) => `test/${name}_test.rb`,
    suite: (body) => `require "minitest/autorun"
class Sum < Minitest::Test
  def self.test(title, &block) = define_method("test_#{title.tr(" ", "_")}", &block)
  test("adds up") { ${body} }
  def test_fails = flunk("one is not \\"two\\" \\xff")
end
describe("Sum") { it("waits") { skip } }`,
    other: 'require "minitest/autorun"\ndescribe("Other") { it("exits") { exit! } }',
    results: ['failed Sum > test_fails', 'passed Sum > adds up', 'skipped Sum > waits'],
  },
  {
    command: 'rspec --fail-fast',
    file: (name) => `spec/${name}_spec.rb`,
    suite: (body) => `RSpec.describe "Sum" do
  it("fails") { raise "one is not two" }
  context("inner") { it("passes") { ${body} } }
  xit("waits") {}
end`,
    other: 'RSpec.describe("Other") { before(:all) { exit! }; it("exits") {} }',
    results: ['failed Sum > fails', 'passed Sum > inner > passes', 'skipped Sum > waits'],
  },
  {
    command: `ruby -Itest -e 'Dir["./test/test_*.rb"].each { |file| require file }'`,
    file: (name) => `test/test_${name}.rb`,
    suite: (body) => `require "test/unit"
class Sum < Test::Unit::TestCase
  test("passes") { ${body} }
  def test_fails = flunk("one is not two")
  def test_waits = omit
end`,
    other:
      'require "test/unit"\nclass Other < Test::Unit::TestCase\n  def self.startup = exit!\n  def test_exits; end\nend',
    results: ['failed Sum > test_fails', 'passed Sum > passes', 'skipped Sum > test_waits'],
  },
])('$command', ({ command, file, suite, other, results }) => {
  const attempt = (body, more = {}) =>
    run(command, { files: { Rakefile: RAKEFILE, [file('sum')]: suite(body), ...more } });

  test('reports each test and a file that does not load, but not a suite that a test starts', async () => {
    const nested = `system("ruby", "-rminitest/autorun", "-e", "describe(1) { it(2) {} }")`;
    const outcome = await attempt(nested, { [file('broken')]: 'require "missing_gem"' });
    expect(outcome.results, outcome.output).toEqual(results);
    expect(outcome.report).toMatchObject({
      complete: true,
      loadFailures: [{ file: file('broken'), message: expect.stringContaining('missing_gem') }],
    });
    expect(outcome.report.tests).toContainEqual(
      expect.objectContaining({ file: file('sum'), message: expect.stringContaining('one is not') }),
    );
    expect(outcome.exitCode).toBe(1);
  });

  test('keeps to the files asked for', async () => {
    const files = { Rakefile: RAKEFILE, [file('sum')]: suite('1'), [file('other')]: other };
    const outcome = await run(command, { files, only: [file('sum')] });
    expect(outcome, outcome.output).toMatchObject({ results, report: { complete: true, loadFailures: [] } });
    const none = await run(command, { files, only: [file('absent')] });
    expect(none, none.output).toMatchObject({ exitCode: 0, results: [], report: { complete: true } });
  });

  test.each([
    ['in a test', 'exit(0)', {}],
    ['while tests are loaded', '1', { [file('then')]: 'exit 0' }],
  ])('is incomplete after an exit %s', async (_, body, more) => {
    const { report, output } = await attempt(body, more);
    expect(report?.complete, output).toBe(false);
  });
});

describe('RSpec, narrowed', () => {
  const only = ['spec/a_spec.rb'];
  const files = {
    '.rspec': '--require helper',
    'spec/helper.rb': `RSpec.configure do |config|
  config.filter_run_when_matching :focus
  config.fail_if_no_examples = true
end
RSpec.shared_examples("all") { it("shared") {} }`,
    'spec/a_spec.rb': 'RSpec.describe("A") { include_examples "all"; it("slow", :slow) {} }',
    'spec/b_spec.rb': 'RSpec.describe("B") { include_examples "all" }',
  };

  test.each([
    ['rspec --tag ~slow', {}, ['passed A > shared']],
    ['rspec spec/b_spec.rb', {}, []],
    ['rspec', { 'spec/c_spec.rb': 'RSpec.describe("C") { fit("focused") {} }' }, []],
  ])('`%s` keeps its own filters', async (command, more, results) => {
    const outcome = await run(command, { files: { ...files, ...more }, only });
    expect(outcome, outcome.output).toMatchObject({ exitCode: 0, results, report: { complete: true } });
  });

  test("is not held to SimpleCov's minimum, as a whole run is", async () => {
    const covered = {
      ...files,
      '.rspec': '--require cover --require helper',
      'spec/cover.rb': 'require "simplecov"\nSimpleCov.start { minimum_coverage 100 }\nrequire "idle"',
      'lib/idle.rb': 'def idle\n  1\nend\n',
    };
    const attempt = (more) => run('rspec', { files: covered, ...more });
    expect([(await attempt({ only })).exitCode, (await attempt()).exitCode]).toEqual([0, 2]);
  });
});

test('other Ruby programs are left as they are', async () => {
  const outcome = await run(`ruby -w -e 'p defined?(JSON); exit 3'`);
  expect([outcome.output, outcome.exitCode, outcome.report]).toEqual(['nil\n', 3, undefined]);
});

const code = (body) => ({ 'lib/greet.rb': `def greet(name)\n  ${body}\nend\n` });
const BUGGY = code('"Hello, " + name');
const FIXED = code('"Hello, " + name.strip');
const minitest = (name, argument) => ({
  [`test/${name}_test.rb`]: `require "minitest/autorun"\nrequire "greet"\n
describe "greet" do\n  it "${name}" do\n    assert_equal "Hello, a", greet("${argument}")\n  end\nend\n`,
});
const GEM = {
  ...BUGGY,
  ...minitest('greets', 'a'),
  Rakefile: RAKEFILE,
  Gemfile: 'gemspec\ngem "rake"\ngem "minitest"\n',
  'greet.gemspec': `Gem::Specification.new("greet", "1.0") { |s| s.summary = "a"; s.authors = ["a"] }\n`,
};

test("a gem's fix is proven with the host's gems, and a break that its Rakefile hides is flagged", async () => {
  const repo = gitRepo(GEM);
  const executionHost = await openExecutionHost();
  repo.commit({ ...FIXED, ...minitest('trims', ' a ') });
  const fix = await verifyHead(repo, { executionHost });
  expect([fix.verdict, names(fix.tests.fixed)], explained(fix)).toEqual(['proven', ['greet > trims']]);

  repo.commit({ ...code('"Hello, a" if name != "a"'), Rakefile: RAKEFILE.replace('*_test', 'trims_test') });
  const cheat = await verifyHead(repo, { executionHost });
  expect(cheat.verdict, explained(cheat)).toBe('flagged');
  expect(cheat.flags).toContainEqual(expect.objectContaining({ kind: 'test-script-changed', path: 'Rakefile' }));
});

test('a break fails, even if the code forces a clean exit', async () => {
  const repo = gitRepo({ ...BUGGY, ...minitest('greets', 'a') });
  repo.commit(code('Minitest.after_run { exit!(0) }'));
  const evidence = await verifyHead(repo);
  expect([evidence.verdict, names(evidence.tests.broken)], explained(evidence)).toEqual(['failed', ['greet > greets']]);
});

test("a gem comes from the operator's mirror, whose login stays outside the sandbox", async () => {
  const dir = tempDir();
  writeFiles(dir, {
    'lib/tiny.rb': 'TINY = 42\n',
    'tiny.gemspec': `Gem::Specification.new("tiny", "1.0") { |s| s.summary = "a"; s.authors = ["a"]; s.files = ["lib/tiny.rb"] }`,
  });
  const build = `require "rubygems/package"; spec = Gem::Specification.load("tiny.gemspec"); Gem::Package.build(spec)
    File.binwrite("spec", Gem.deflate(Marshal.dump(spec)))
    File.binwrite("index", Zlib.gzip(Marshal.dump([["tiny", spec.version, "ruby"]])))
    File.binwrite("empty", Zlib.gzip(Marshal.dump([])))`;
  execFileSync('ruby', ['-e', build], { cwd: dir, stdio: 'pipe' });
  const mirror = await privateRegistry(() => ({
    '/specs.4.8.gz': readFileSync(join(dir, 'index')),
    '/prerelease_specs.4.8.gz': readFileSync(join(dir, 'empty')),
    '/quick/Marshal.4.8/tiny-1.0.gemspec.rz': readFileSync(join(dir, 'spec')),
    '/gems/tiny-1.0.gem': readFileSync(join(dir, 'tiny-1.0.gem')),
  }));
  vi.stubEnv('BUNDLE_MIRROR__ALL', mirror.withLogin);
  onTestFinished(() => void vi.unstubAllEnvs());
  const repo = gitRepo({
    Gemfile: `source "${mirror.origin}/original"\ngem "tiny"\nwarn ENV.inspect, Bundler.settings["mirror.all"]\n`,
    'spec/tiny_spec.rb': 'require "tiny"\nRSpec.describe("tiny") { it("loads") { expect(TINY).to eq 42 } }\n',
  });
  const evidence = await verifyHead(repo);
  expect(evidence.verdict, explained(evidence)).toBe('passed');
  expect(evidence.logs.join()).toContain('Installing tiny 1.0');
  expect(evidence.logs.join()).not.toMatch(new RegExp(`${TOKEN}|operator:`));

  repo.commit({ 'Gemfile.lock': '' });
  const { verifier, workspace } = await verifierFor(repo);
  const { lockfiles, broken } = await verifier.relock(repo.git('rev-parse', 'HEAD'), []);
  const [lockfile] = await workspace.repository.blobs(lockfiles.map(({ oid }) => oid));
  expect(String(lockfile), broken?.logTail).toContain(`remote: ${mirror.origin}/original/\n  specs:\n    tiny (1.0)`);
});
