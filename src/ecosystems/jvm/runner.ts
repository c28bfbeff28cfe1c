import { posix } from 'node:path';
import { operands } from '../shared/calls.ts';
import { isInside } from '../shared/folders.ts';
import { parseJUnit } from '../shared/junit.ts';
import type { HostileFolder, ReportFiles } from '../shared/report-files.ts';
import type { LoadFailure, TestReport, TestRunner } from '../shared/runner.ts';
import { narrowing } from './narrowing.ts';
import { findUnresolvedModules } from './unresolved-modules.ts';

const MAX_FOLDERS = 5000;
/** Modules may lie under `src`, but a source set holds only the sample projects that tests build. */
const NOT_A_MODULE = /(^|\/)(\.[^/]*|node_modules|src\/(main|test|it|testFixtures|\w+(Main|Test)))$/;
const OUTPUT = /(^|\/)(target|build)$/;
const BUILD_FILE = /\/(pom\.xml|build\.gradle(\.kts)?)$/;
const COMPILE_ERROR =
  /^(?:\[ERROR\] |e: (?:file:\/\/)?)?(\/[^:\n]+\.(?:java|kt|groovy|scala)):(?:\[\d|\d+: error|\d+:\d+ ).*/gm;
/** The phases and goals that run tests. Another plugin's goal, such as `spotless:check`, runs no phase. */
const MAVEN_TESTS = /^((surefire:|failsafe:)?(integration-)?test|verify|package|install)$/;
const GRADLE_TESTS = /(^|:)(test|check|build|\w+Test)$/;
const SKIPS_TESTS = / -D(skipTests|maven\.test\.skip)(?!=false)| (-x|--exclude-task) (test|check) /;
const VM_EXITED = /terminated without properly saying goodbye|Gradle Test Executor \d+' finished with non-zero/;
/** Maven leaves out the modules that depend on one with a red test. */
const MODULE_SKIPPED = /^\[INFO\] .{1,200} SKIPPED\r?$/m;

/** Maven's Surefire and Failsafe, and Gradle, which write JUnit XML without being asked. */
export const surefire: TestRunner = {
  name: 'surefire',
  runs: ({ program, args }) =>
    /^(mvn[wd]?|gradlew?)$/.test(program) &&
    operands(args, /^(-x|--exclude-task)$/).some((arg) =>
      (program.startsWith('mvn') ? MAVEN_TESTS : GRADLE_TESTS).test(arg),
    ) &&
    !SKIPS_TESTS.test(` ${args.join(' ')} `),
  markers: ['pom.xml', 'build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
  narrows: () => true,
  narrowing,
  async clear({ checkout }) {
    for (const { path } of (await findReports(checkout)).found) await checkout.remove(path);
  },
  namesFiles: /\.(java|kt|groovy|scala)$/,
  async read(files, output) {
    const reports: TestReport[] = [];
    const { found, modules } = await findReports(files.checkout);
    for (const { module, path } of found) {
      const report = parseJUnit((await files.checkout.read(path)) ?? '', () => undefined);
      const className = /TEST-([^$/]*)[^/]*\.xml$/.exec(path)?.[1] ?? '';
      const file = await findSourceFile(className, module, files.checkout);
      reports.push({ ...report, tests: report.tests.map((test) => ({ ...test, file })) });
    }
    // The output can only add failures to the reports, never results.
    const untested = modules.filter((folder) => !found.some(({ module }) => isInside(module, folder)));
    const loadFailures = [
      ...compileErrors(output, files),
      ...(found.length > 0 ? await findUnresolvedModules(output, untested, files.checkout) : []),
    ];
    const complete = !VM_EXITED.test(output) && !MODULE_SKIPPED.test(output);
    return loadFailures.length > 0 || !complete ? [...reports, { tests: [], loadFailures, complete }] : reports;
  },
};

/** The reports that a build wrote, and the folders that may be its modules. */
async function findReports(checkout: HostileFolder) {
  const found: { module: string; path: string }[] = [];
  const modules = [''];
  for (const module of modules) {
    const children = await checkout.list(module, 'folders');
    const folders = [
      ...['surefire-reports', 'failsafe-reports'].map((name) => posix.join(module, 'target', name)),
      ...(await checkout.list(posix.join(module, 'build/test-results'), 'folders')),
    ];
    for (const folder of folders) {
      for (const path of await checkout.list(folder)) if (/\/TEST-[^/]*\.xml$/.test(path)) found.push({ module, path });
    }
    for (const child of children) {
      if (modules.length < MAX_FOLDERS && (await mayHoldModule(child, checkout))) modules.push(child);
    }
  }
  return { found, modules };
}

async function mayHoldModule(folder: string, checkout: HostileFolder): Promise<boolean> {
  if (!OUTPUT.test(folder)) return !NOT_A_MODULE.test(folder);
  return (await checkout.list(folder)).some((path) => BUILD_FILE.test(path));
}

async function findSourceFile(className: string, module: string, checkout: HostileFolder): Promise<string | undefined> {
  for (const [language, extension] of Object.entries({
    java: 'java',
    kotlin: 'kt',
    groovy: 'groovy',
    scala: 'scala',
  })) {
    const path = posix.join(module, 'src/test', language, `${className.replaceAll('.', '/')}.${extension}`);
    if (await checkout.has(path)) return path;
  }
  return undefined;
}

function compileErrors(output: string, { relative }: ReportFiles): LoadFailure[] {
  if (!/COMPILATION ERROR|Compilation (failed|error)/.test(output)) return [];
  const errors = [...output.matchAll(COMPILE_ERROR)].map(([message, path = '']) => ({ file: relative(path), message }));
  return [...new Map(errors.reverse().map((error) => [error.file, error])).values()];
}
