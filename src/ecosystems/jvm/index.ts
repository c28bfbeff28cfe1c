import type { Ecosystem } from '../api.ts';
import { operands, optionValues } from '../shared/calls.ts';
import { actions } from './actions.ts';
import { dependencies } from './dependencies.ts';
import { edits } from './edits.ts';
import { detectGradle } from './gradle.ts';
import { detectMaven } from './maven.ts';
import { output } from './output.ts';
import { gradleSettings, mavenSettings } from './registry.ts';
import { surefire } from './runner.ts';
import { syntax } from './syntax.ts';
import { toolchains } from './toolchains.ts';

/** A call of Maven or Gradle, to the end of its arguments. */
const BUILD = /\b(mvnw?|gradlew?) (\\\n|[^\n;&|]){0,1000}/g;
/** The goals and tasks that send a build's results elsewhere. */
const REPORTS =
  /(?<! -[xPpf]| -pl|--exclude-task|--projects|--activate-profiles) (\S{0,100}:)?(sonar(qube)?|coveralls(Jacoco|:report)?)(?=\s|$)/g;

/** Java, Kotlin, Groovy and Scala, with Maven and Gradle. */
export const ecosystem: Ecosystem = {
  id: 'jvm',
  toolchains,
  files: {
    manifests: /^(pom\.xml|build\.gradle(\.kts)?)$/,
    notCode: /^pom\.xml$|\.gradle(\.kts)?$/,
    lockfiles: /^gradle\.lockfile$/,
    source: /(^|\/)src\/main\//,
    testsInTestFolder: /(^Test[A-Z_].*|Tests?|TestCase|IT|Spec)\.(java|kt|groovy|scala)$/,
    // Failsafe's tests, and those of Gradle's further source sets.
    integrationTests: /(IT|ITCase|(^|\/)src\/\w+Test\/.*)\.(java|kt|groovy|scala)$/,
    runnerSettings: [/^(junit-platform\.properties|testng\.xml)$/],
    byProducts: ['.gradle/', '/target'],
  },
  reads: () => /(^|\/)(pom\.xml|settings\.gradle(\.kts)?)$/,
  roots: /^(pom\.xml|(build|settings)\.gradle(\.kts)?)$/,
  detect: (tree, _setup, calls = []) => {
    const prefersGradle =
      calls.some(({ program }) => /^gradlew?$/.test(program)) && !calls.some(({ program }) => /^mvnw?$/.test(program));
    return (
      (prefersGradle ? undefined : detectMaven(tree, calls)) ?? detectGradle(tree, calls) ?? detectMaven(tree, calls)
    );
  },
  registries: { maven: mavenSettings, gradle: gradleSettings },
  actions,
  runners: [surefire],
  commands: {
    programs: { maven: /^mvnw?$/, gradle: /^gradlew?$/ },
    installs: ({ program, args }) =>
      /^mvnw?$/.test(program) &&
      /^(dependency:(go-offline|resolve(-plugins)?) ?)+$/.test(operands(args, /^-[fPs]$/).join(' ')),
    folder: ({ program, args }) =>
      /^(mvnw?|gradlew?)$/.test(program)
        ? optionValues(args, /^(-[fp]|--file|--project-dir)$/)[0]?.replace(/[^/]*\.xml$/, '')
        : undefined,
    offline: (script) => script.replace(BUILD, (command) => command.replace(REPORTS, '')),
    kinds: { build: /^(mvnw?|gradlew?) / },
    roles: {
      publishes: /^(mvnw?|gradlew?) (.* )?(deploy|release:\w+|:?publish(?!ToMavenLocal)\w*)(\s|$)/,
      reports: /^(mvnw?|gradlew?)( -\S+)* (\S*:?sonar(qube)?|coveralls\S*)( -\S+)*$/,
      online: /^(mvnw?|gradlew?) .*(dependency-check|dependencyCheck|versions:display)/,
    },
  },
  dependencies,
  syntax,
  output,
  edits,
  tampering: {
    switches: [
      {
        file: /(^|\/)(pom\.xml|\.mvn\/\w+\.config)$/,
        line: /skipTests|skipITs|maven\.test\.|testFailureIgnore|<skip>true|excludedGroups|rerunFailing|<(ex|in)clude>.{0,200}(Test|\.java)|<test>|-Dtest=|<testSourceDirectory>/,
        kind: 'runner-settings-changed',
      },
      {
        file: /\.gradle(\.kts)?$/,
        line: /ignoreFailures|\benabled ?=? ?false|exclude(Tests|Tags|Categories)|includeTests|exclude.{0,200}Test|onlyIf/,
        kind: 'runner-settings-changed',
      },
      {
        file: /(^|\/)pom\.xml$|\.gradle(\.kts)?$/,
        line: /<minimum>|^(minimum ?=|(target|threshold): ?[\d"'])/,
        kind: 'threshold-changed',
      },
    ],
  },
};
