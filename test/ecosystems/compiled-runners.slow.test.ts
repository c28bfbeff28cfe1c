import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { writeFiles } from '../support/git-repo.ts';
import { newestOrAll } from './old-runners.ts';
import { behavesAsARunner, install, listsTheRest, missingModule, run } from './run-suite.ts';

describe('go test', () => {
  const results = [
    'failed TestFails',
    'failed TestTable',
    'failed TestTable > twin#01',
    'passed TestPasses',
    'passed TestTable > twin',
    'skipped TestSkipped',
  ];
  // One build cache for all, or each test compiles the standard library again.
  let cache = '';
  beforeAll(async () => {
    const suite = join(import.meta.dirname, '../../fixtures/runners/go/suite');
    cache = await install(`export GOCACHE=$PWD; cd ${suite}; go test -run None ./...`);
  });
  const options = () => ({ layers: { '.cache/go-build': cache } });
  const broken = missingModule('broken');
  behavesAsARunner({
    fixture: 'go',
    command: 'go test ./...',
    file: 'math/math_test.go',
    results,
    broken,
    bail: '-failfast',
    options,
  });

  const slow = (name) =>
    `package slow\nimport ("testing"; "time")\nfunc Test_${name}(t *testing.T) { time.Sleep(time.Second) }\n`;
  const inModule = () => ({ ...options(), files: { 'go.mod': 'module slow\ngo 1.19\n' } });
  listsTheRest('go test -cover ./...', (name) => [`${name}_test.go`, slow(name)], inModule);
  listsTheRest('go test -p 1 ./...', (name) => [`${name}/a_test.go`, slow(name)], inModule);

  test('works inside a Makefile', async () => {
    const files = { Makefile: 'test:\n\tgo version\n\tcd math && go test -v -cover\n' };
    expect((await run('make test', { ...options(), fixtures: ['go/suite'], files })).results).toEqual(results);
  });

  test.each(['go test -C math', 'go test -C=math .', 'go -C math test'])(
    'follows `%s` into its folder',
    async (command) => {
      expect((await run(command, { ...options(), fixtures: ['go/suite'] })).results).toEqual(results);
    },
  );
});

describe('cargo test', () => {
  const results = [
    'failed doc > one',
    'failed math > tests > fails',
    'passed doc > one',
    'passed math > tests > panics',
    'passed math > tests > passes',
    'skipped math > tests > skipped',
  ];
  const broken = missingModule('tests/broken.rs');
  behavesAsARunner({ fixture: 'cargo', command: 'cargo test', file: 'src/math.rs', results, broken });

  listsTheRest(
    'cargo test',
    (name) => [
      `tests/${name}.rs`,
      `#[test]\nfn ${name}() { std::thread::sleep(std::time::Duration::from_secs(1)); }\n`,
    ],
    () => ({ files: { 'Cargo.toml': '[package]\nname = "slow"\nedition = "2021"\n' } }),
  );

  test('works quietly, uncaptured, in edition 2024 and beside a harness of its own', async () => {
    const files = {
      'Cargo.toml': '[package]\nname = "sums"\nedition = "2024"\n[[test]]\nname = "own"\nharness = false\n',
      'tests/own.rs': 'fn main() { assert_eq!(std::env::args().count(), 2); println!("own harness ran"); }',
      Makefile: 'test:\n\tcargo test -q -- --nocapture\n',
    };
    const outcome = await run('make test', { fixtures: ['cargo/suite'], files });
    expect(outcome.results, outcome.output).toEqual(results);
    expect(outcome.output).toContain('own harness ran');
    expect(outcome.output).not.toContain('same process');
  });
});

describe('Surefire', () => {
  const versions = newestOrAll(['2.22.2', '3.5.2']);
  let repository = '';
  beforeAll(async () => {
    const suite = join(import.meta.dirname, '../../fixtures/runners/surefire/suite');
    const warm = versions.map(
      (v) => `mvn -q -B test -Dsurefire=${v} -Dmaven.repo.local=$PWD/m2 -Dmaven.test.failure.ignore`,
    );
    repository = `${await install(`cp -r ${suite}/. .; ${warm.join('; ')}; find m2 -name _remote.repositories -delete`)}/m2`;
  });

  describe.each(versions)('%s', (version) => {
    behavesAsARunner({
      fixture: 'surefire',
      command: `mvn -o -B test -Dsurefire=${version} -Dmaven.repo.local=$HOME/m2`,
      file: 'src/test/java/sums/MathTest.java',
      results: ['failed sums.MathTest > fails', 'passed sums.MathTest > passes', 'skipped sums.MathTest > skipped'],
      broken: { file: 'src/test/java/sums/BrokenTest.java', message: expect.stringContaining('cannot find symbol') },
      options: () => ({ layers: { m2: repository } }),
    });
  });
});

describe('a narrowed Java suite', () => {
  const suite = (name) => `public class ${name} { @org.junit.Test public void runs() {} }`;
  const files = {
    'pom.xml': readFileSync(join(import.meta.dirname, '../../fixtures/runners/surefire/suite/pom.xml'), 'utf8').replace(
      '</plugins>',
      `<plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId><version>0.8.13</version><executions>
<execution><goals><goal>prepare-agent</goal></goals></execution>
<execution><id>check</id><phase>test</phase><goals><goal>check</goal></goals><configuration>
<rules><rule><limits><limit><minimum>1</minimum></limit></limits></rule></rules></configuration></execution>
</executions></plugin></plugins>`,
    ),
    'settings.gradle': '',
    'build.gradle': `plugins { id 'java'; id 'jacoco' }
dependencies { testImplementation fileTree(System.getenv('HOME') + '/m2').include('**/junit-4.13.2.jar', '**/hamcrest-core-*.jar') }
test.jacoco.enabled = false
println "threshold: $jacocoTestCoverageVerification.enabled"`,
    'src/main/java/Idle.java': 'class Idle {}',
    'src/test/java/ATest.java': suite('ATest'),
    'src/test/java/BTest.java': suite('BTest'),
  };
  const narrowed = { files, only: ['src/test/java/ATest.java'] };
  const maven = 'mvn -B test -Dsurefire=3.5.2';
  let layers = {};
  beforeAll(async () => {
    const project = await install('');
    writeFiles(project, files);
    // The whole suite misses the threshold.
    const warm = `${maven} -f ${project} -Dmaven.repo.local=$PWD/m2 | grep 'Coverage checks have not been met'`;
    layers = { m2: `${await install(`${warm}; find m2 -name _remote.repositories -delete`)}/m2` };
  });

  test("is not held to JaCoCo's threshold by Maven", async () => {
    const outcome = await run(`${maven} -o -Dmaven.repo.local=$HOME/m2`, { ...narrowed, layers });
    expect([outcome.exitCode, outcome.results], outcome.output).toEqual([0, ['passed ATest > runs']]);
    expect(outcome.output).toContain('Rule violated');
  });

  test('nor by Gradle', async () => {
    const dir = await install('micromamba create --quiet --yes --prefix "$PWD/gradle" --channel conda-forge gradle');
    const outcome = await run('gradle --no-daemon --offline test', { ...narrowed, layers, bin: [`${dir}/gradle/bin`] });
    expect([outcome.exitCode, outcome.results], outcome.output).toEqual([0, ['passed ATest > runs']]);
    expect(outcome.output).toContain('threshold: false');
  });
});
