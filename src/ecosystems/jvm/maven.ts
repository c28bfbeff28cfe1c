import { isInside, joinPath } from '../shared/folders.ts';
import { identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';

/** Surefire fetches its provider only when it has classes to run, so name all of them and a method that none has. */
const NO_TEST = `-Dtest='*#noSuchMethod' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;

/** Code that does not compile is for the checks to report; only a failure to fetch breaks set-up. */
const LENIENT = '-Dmaven.compiler.failOnError=false -Dmaven.test.failure.ignore=true';

/** These record which mirror a file came from, and checks do not get the operator's settings. */
const FORGET_ORIGINS = '-name _remote.repositories -delete';

/** A Maven build, with all its modules. */
export function detectMaven(tree: Tree): Project | undefined {
  if (!tree.has('pom.xml')) return undefined;
  const release = /<(?:maven\.compiler\.(?:release|source)|java\.version)>(?:1\.)?(\d+)</.exec(tree.text('pom.xml'));
  const modules = listModules(tree);
  const parent = /<relativePath>([^<]+)</.exec(tree.text('pom.xml'))?.slice(1) ?? [];
  const repository = tree.home('.m2/repository');
  return {
    ...identify('maven', tree, [...modules, ...parent]),
    includes: (folder) => modules.some((module) => isInside(folder, module)),
    toolchains: [
      { name: 'java', probe: 'java -version', wanted: release ? `>=${release[1]}` : undefined },
      { name: 'mvn', probe: 'mvn --version' },
    ],
    install: {
      command: 'mvn test-compile',
      script: `mvn --batch-mode --no-transfer-progress test ${NO_TEST} ${LENIENT} && find ${repository} ${FORGET_ORIGINS}`,
      inputs: tree.fingerprint((path) => /(^|\/)pom\.xml$|^\.mvn\//.test(path)),
      outputs: [repository],
    },
    link: [],
    path: [],
    // Workflows often set MAVEN_OPTS, and Maven passes this variable to Java in the same way.
    env: tree.dir ? { MAVEN_DEBUG_OPTS: `-Dmaven.repo.local=${repository}` } : {},
    offline: {},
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
