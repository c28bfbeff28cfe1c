import { quote } from '../../text/quote.ts';
import { joinPath } from '../shared/folders.ts';
import { identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';

/** Gradle fetches a dependency only when a task needs its files, so this task asks for all of them. */
const FETCH_TASK = `allprojects {
  tasks.register('fetchDependencies') {
    doLast {
      project.configurations.findAll { it.canBeResolved }.each { configuration ->
        def needed = configuration.name ==~ /(?i)(test)?(compile|runtime)Classpath/
        configuration.incoming.artifactView {
          lenient = !needed
          componentFilter { it instanceof org.gradle.api.artifacts.component.ModuleComponentIdentifier }
        }.files.files
      }
    }
  }
}`;

const VISIT_CENTRAL = 'try { repositories.mavenCentral().url.toURL().openConnection().connect() } catch (ignored) {}';

const INPUTS = /\.gradle(\.kts)?$|(^|\/)gradle\.(properties|lockfile)$|^(gradle|buildSrc|build-logic)\//;

/** A Gradle build, run through its wrapper if that is committed whole. */
export function detectGradle(tree: Tree): Project | undefined {
  if (!tree.hasMatch(/^(build|settings)\.gradle(\.kts)?$/)) return undefined;
  const wrapped = tree.has('gradlew') && tree.has('gradle/wrapper/gradle-wrapper.jar');
  const gradle = wrapped ? './gradlew' : 'gradle';
  const settings = tree.text('settings.gradle') + tree.text('settings.gradle.kts');
  const builds = [...settings.matchAll(/includeBuild[ (]+["']([^"']+)/g)].map(([, path = '']) => joinPath(path));
  const home = tree.home('.gradle');
  return {
    ...identify('gradle', tree, builds),
    includes: (folder) =>
      [...builds, 'buildSrc'].includes(folder) ||
      !tree.has(`${folder}/settings.gradle`, `${folder}/settings.gradle.kts`),
    toolchains: [
      { name: 'java', probe: 'java -version' },
      ...(wrapped ? [] : [{ name: 'gradle', probe: 'gradle --version' }]),
    ],
    install: {
      command: `${gradle} dependencies`,
      script: `echo ${quote(FETCH_TASK)} > ~/fetch.gradle && ${gradle} --no-daemon -Dorg.gradle.configuration-cache=false --init-script ~/fetch.gradle fetchDependencies`,
      inputs: tree.fingerprint((path) => INPUTS.test(path)),
      outputs: ['caches/modules-2', 'wrapper', 'jdks'].map((folder) => `${home}/${folder}`),
    },
    link: [],
    path: [],
    env: { GRADLE_USER_HOME: home },
    offline: {},
    checks: [{ name: 'test', kind: 'test', run: `${gradle} --no-daemon --offline --continue test` }],
    registryDiscovery: `echo ${quote(VISIT_CENTRAL)} > build.gradle && gradle --no-daemon --quiet help`,
  };
}
