import { posix } from 'node:path';
import { quote } from '../../text/quote.ts';
import type { Narrowing } from '../shared/runner.ts';

const INIT_SCRIPTS = `"\${GRADLE_USER_HOME:-$HOME/.gradle}/init.d"`;

/**
 * Keeps Maven and Gradle to the classes of some files by excluding all others. To name the classes, as `-Dtest` does,
 * would override what the build itself excludes. JaCoCo's thresholds are off, since part of a suite would miss them.
 */
export function narrowing(only: string[], folder: string): Narrowing | undefined {
  const names = only.flatMap((path) => /^(\w+)\.(java|kt|groovy|scala)$/.exec(posix.basename(path))?.[1] ?? []);
  if (names.length === 0 || /\s/.test(folder)) return undefined;
  const wanted = `(.*[^A-Za-z0-9_])?(${names.join('|')})([$].*)?[.]class`;
  return {
    files: {
      // Surefire refuses `(?!`. A wanted name is consumed for good, which leaves nothing for the rest to match.
      excludes: `%regex[(${wanted}$)?+.+]\n`,
      'only.gradle': `def wanted = System.getenv('PATCHPROOF_CLASSES')
if (wanted) allprojects {
  tasks.withType(Test).configureEach { exclude { !it.directory && !it.path.matches(wanted) } }
  tasks.withType(JacocoCoverageVerification).configureEach { enabled = false }
}
`,
    },
    prelude: [
      `export MAVEN_OPTS="$MAVEN_OPTS "${quote(`-Dsurefire.excludesFile=${folder}/excludes -Djacoco.haltOnFailure=false`)}`,
      `export PATCHPROOF_CLASSES=${quote(wanted)}`,
      `mkdir -p ${INIT_SCRIPTS} && cp ${quote(`${folder}/only.gradle`)} ${INIT_SCRIPTS}/patchproof.gradle`,
    ],
  };
}
