import { attempt, type Call, callText, distinct, replay, writtenWithout } from '../shared/calls.ts';
import { isInside, joinPath } from '../shared/folders.ts';
import { identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { fallBackFromWrapper, wrapperVariables } from './wrapper.ts';

/** Surefire fetches its provider only when it has classes to run, so name all of them and a method that none has. */
const NO_TEST = `-Dtest='*#noSuchMethod' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;
const NO_INTEGRATION_TEST = `-Dit.test='*#noSuchMethod' -Dfailsafe.failIfNoSpecifiedTests=false -Dit.failIfNoSpecifiedTests=false`;

/** Code that does not compile is for the checks to report; only a failure to fetch breaks set-up. */
const LENIENT = '-Dmaven.compiler.failOnError=false -Dmaven.test.failure.ignore=true';

const NO_BUILD = /^(-v|--version|deploy|release:.*|.*:?sonar)$/;
const QUIET = '--batch-mode --no-transfer-progress';

/**
 * Drops what the build itself installed, and the records of which mirror a file came from, since checks do not get the
 * operator's settings. Without those, Maven looks for a plugin's prefix under the default repository's id.
 */
const tidy = (repository: string) => `(cd ${repository} &&
  grep -rlZ --include=_remote.repositories '>=$' . | while IFS= read -rd '' file; do rm -rf "\${file%/*}"; done &&
  find . '(' -name _remote.repositories -o -name '*.lastUpdated' ')' -delete &&
  find . -name 'maven-metadata-*.xml' | while IFS= read -r file; do [ -e "\${file%/*}/maven-metadata-central.xml" ] || cp "$file" "\${file%/*}/maven-metadata-central.xml"; done)`;

/** A Maven build, with all its modules. */
export function detectMaven(tree: Tree, calls: Call[] = []): Project | undefined {
  if (!tree.has('pom.xml')) return undefined;
  const modules = listModules(tree);
  const parent = /<relativePath>([^<]+)</.exec(tree.text('pom.xml'))?.slice(1) ?? [];
  const repository = tree.home('.m2/repository');
  const wrapper = tree.home('.m2/wrapper');
  const builds = calls.filter(
    ({ program, args }) => /^mvnw?$/.test(program) && !args.some((arg) => NO_BUILD.test(arg)),
  );
  const isWrapped = builds.some(({ program }) => program === 'mvnw');
  const usual = `mvn ${QUIET} test ${NO_TEST} ${LENIENT}`;
  // Each is run once with no test, which fetches its plugins and their providers. The checks report what breaks.
  const ahead = builds.map((call) => {
    const words = writtenWithout(call, /^(-o|--offline|-ff|-fae|--fail-\S+|-D(it\.)?test)$/);
    const command = [
      call.path,
      ...words,
      QUIET,
      '--fail-never -Dmaven.install.skip',
      NO_TEST,
      NO_INTEGRATION_TEST,
      LENIENT,
    ];
    return attempt(replay(tree, { ...call, conditional: false }, command.join(' ')));
  });
  const fetching = (first: string) =>
    [
      ...(isWrapped ? [fallBackFromWrapper('mvnw', 'mvn', wrapper)] : []),
      first,
      ...distinct(ahead),
      tidy(repository),
    ].join(' && ');
  return {
    ...identify('maven', tree, [...modules, ...parent]),
    includes: (folder) => modules.some((module) => isInside(folder, module)),
    toolchains: [{ name: 'java' }, { name: 'mvn' }],
    install: {
      command: builds.length > 0 ? distinct(builds.map(callText)).join(' && ') : 'mvn test-compile',
      script: fetching(`${usual} --fail-at-end`),
      fallback: {
        command: 'mvn --fail-never test-compile',
        // At least one module must have got as far as its tests.
        script: fetching(`${usual} --fail-never | tee ~/maven.log && grep -qE 'surefire.*:test ' ~/maven.log`),
        caveat: 'Some Maven modules cannot be built here, so the others were set up without them.',
      },
      inputs: tree.fingerprint((path) => /(^|\/)pom\.xml$|^\.mvn\//.test(path)),
      outputs: [repository, wrapper],
    },
    link: [],
    path: [],
    // Workflows often set MAVEN_OPTS, and Maven passes this variable to Java in the same way.
    env: {
      ...(tree.dir && { MAVEN_DEBUG_OPTS: `-Dmaven.repo.local=${repository}`, MAVEN_USER_HOME: tree.home('.m2') }),
      ...(isWrapped && wrapperVariables(wrapper)),
    },
    offline: builds.length > 0 ? { MAVEN_ARGS: '--offline --batch-mode --fail-at-end' } : {},
    checks: [{ name: 'test', kind: 'test', run: 'mvn --batch-mode --offline --fail-at-end test' }],
    registryDiscovery: 'mvn --batch-mode --update-snapshots org.apache.maven.plugins:maven-clean-plugin:3.2.0:help',
  };
}

/** The folders of a build's modules, under any profile. */
function listModules(tree: Tree): string[] {
  const folders = new Set(['']);
  for (const folder of folders) {
    for (const [, name = ''] of tree.text(joinPath(folder, 'pom.xml')).matchAll(/<module>([^<]+)</g))
      folders.add(joinPath(folder, name.trim().replace(/[^/]*\.xml$/, '')));
  }
  return [...folders].slice(1);
}
