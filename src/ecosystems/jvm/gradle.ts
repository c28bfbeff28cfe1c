import { quote } from '../../text/quote.ts';
import { attempt, type Call, distinct, replay, writtenWithout } from '../shared/calls.ts';
import { joinPath } from '../shared/folders.ts';
import { identify, type Project } from '../shared/project.ts';
import { writeScript } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';
import { fallBackFromWrapper, wrapperVariables } from './wrapper.ts';

/** Gradle fetches a dependency only when a task needs its files, so this task asks for all of them. No test runs. */
const FETCH_TASK = `allprojects {
  tasks.withType(Test).configureEach { enabled = false }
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

const STAY_OFFLINE = `if (System.getenv('GRADLE_OFFLINE')) startParameter.offline = true`;

const VISIT_CENTRAL = 'try { repositories.mavenCentral().url.toURL().openConnection().connect() } catch (ignored) {}';

const INPUTS = /\.gradle(\.kts)?$|(^|\/)gradle\.(properties|lockfile)$|^(gradle|buildSrc|build-logic)\//;

/** A Gradle build, run through its wrapper if that is committed whole. */
export function detectGradle(tree: Tree, calls: Call[] = []): Project | undefined {
  if (!tree.hasMatch(/^(build|settings)\.gradle(\.kts)?$/)) return undefined;
  const wrapped = tree.has('gradlew') && tree.has('gradle/wrapper/gradle-wrapper.jar');
  const gradle = wrapped ? './gradlew' : 'gradle';
  const settings = tree.text('settings.gradle') + tree.text('settings.gradle.kts');
  const included = [...settings.matchAll(/includeBuild[ (]+["']([^"']+)/g)].map(([, path = '']) => joinPath(path));
  const home = tree.home('.gradle');
  const builds = calls.filter(({ program }) => /^gradlew?$/.test(program));
  const isWrapped = wrapped || builds.some(({ program }) => program === 'gradlew');
  const wrapper = `${home}/wrapper`;
  const options = '--no-daemon -Dorg.gradle.configuration-cache=false --init-script ~/fetch.gradle';
  // Some plugins fetch a tool only as their task runs.
  const ahead = builds.map((call) =>
    attempt(
      replay(
        tree,
        { ...call, conditional: false },
        [call.path, ...writtenWithout(call, /^--(offline|daemon|scan)$/), options, '--continue'].join(' '),
      ),
    ),
  );
  const script = [
    ...(isWrapped ? [fallBackFromWrapper('gradlew', 'gradle', wrapper)] : []),
    `echo ${quote(FETCH_TASK)} > ~/fetch.gradle && ${gradle} ${options} fetchDependencies`,
    ...distinct(ahead),
    writeScript(`${home}/init.d/offline.gradle`, STAY_OFFLINE),
  ].join(' && ');
  return {
    ...identify('gradle', tree, included),
    includes: (folder) =>
      [...included, 'buildSrc'].includes(folder) ||
      !tree.has(`${folder}/settings.gradle`, `${folder}/settings.gradle.kts`),
    toolchains: [{ name: 'java' }, { name: 'gradle' }],
    install: {
      command: `${gradle} dependencies`,
      script,
      inputs: tree.fingerprint((path) => INPUTS.test(path)),
      outputs: ['caches/modules-2', 'wrapper', 'jdks', 'init.d'].map((folder) => `${home}/${folder}`),
    },
    link: [],
    path: [],
    env: { GRADLE_USER_HOME: home, ...(isWrapped && wrapperVariables(wrapper)) },
    offline: { GRADLE_OFFLINE: '1' },
    checks: [{ name: 'test', kind: 'test', run: `${gradle} --no-daemon --offline --continue test` }],
    registryDiscovery: `echo ${quote(VISIT_CENTRAL)} > build.gradle && gradle --no-daemon --quiet help`,
  };
}
