import { posix } from 'node:path';
import { parseJUnit } from '../shared/junit.ts';
import type { HostileFolder, ReportFiles } from '../shared/report-files.ts';
import { frontOfPath, type TestReport, type TestRunner } from '../shared/runner.ts';
import { parseCTest } from './ctest.ts';
import { readProgress } from './googletest.ts';
import { SOURCE, THIRD_PARTY } from './test-files.ts';

const MAX_FOLDERS = 5000;
/** Sources are read against the same limit as reports. */
const MAX_SOURCES_READ = 500;
const NOT_SOURCES = /(^|\/)(\.[^/]*|CMakeFiles)$/;
const DECLARATION = /^[ \t]*(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+)\s*,\s*(\w+)\s*\)/gm;

const BUILD_STOPPED = /^(g?make(\[\d+\])?: \*\*\* |ninja: build stopped)/m;
const BUILD_ERROR = /^\S+:\d+:\d+: (fatal )?error: .*|undefined reference to .*/m;

/** CTest, and GoogleTest programs with or without it. */
export const ctest: TestRunner = {
  name: 'ctest',
  runs: ({ program, args }) => program === 'ctest' || args.some((arg) => /^--gtest_(?!list_tests)/.test(arg)),
  markers: ['CMakeLists.txt'],
  probes: `${import.meta.dirname}/probes`,
  prepend: (probes) => [
    ...frontOfPath(probes),
    // A value that the command gives becomes a path below this folder.
    { variable: 'GTEST_OUTPUT', value: `xml:${probes}/googletest/`, separator: '' },
  ],
  narrows: ({ program }) => program === 'ctest',
  namesFiles: /\.(cc|cpp|cxx)$/,
  async read(files, output) {
    const runs = await files.scratch.list('ctest/results', 'folders');
    // `make test` starts CTest by its full path, past the probe. GoogleTest's reports would be only a part of that run.
    if (runs.length === 0 && /^Test project /m.test(output)) return [];
    const reports = await readGoogleTest(files, 'ctest/googletest');
    const progress = runs.length === 0 ? readProgress(output) : undefined;
    if (progress && !progress.finished) {
      reports.push({ tests: progress.interrupted ? [progress.interrupted] : [], loadFailures: [], complete: false });
    }
    if (runs.length + reports.length === 0) return readBuildErrors(output);

    const sources = (await listFiles(files.checkout, '')).filter((path) => SOURCE.test(path) && /test/i.test(path));
    const byStem = Map.groupBy(sources, (path) => posix.parse(path).name);
    const findProgram = (...names: string[]) =>
      names.map((name) => byStem.get(name)).find((paths) => paths?.length === 1)?.[0];
    const isNarrowed = await files.scratch.has('ctest/only');
    for (const run of runs) {
      const listing = (await files.scratch.read(`${run}/listing`)) ?? '';
      const junit = await files.scratch.read(`${run}/junit`);
      const googleTest = await readGoogleTest(files, `${run}/googletest`);
      reports.push(parseCTest({ listing, junit, googleTest, isNarrowed }, findProgram));
    }
    await addMissingFiles(reports, sources, files.checkout);
    return reports;
  },
};

/** A script that compiles the tests stops before it runs any if one does not compile. */
function readBuildErrors(output: string): TestReport[] {
  const [message] = (BUILD_STOPPED.test(output) && BUILD_ERROR.exec(output)) || [];
  return message ? [{ tests: [], loadFailures: [{ message }], complete: true }] : [];
}

async function readGoogleTest({ scratch, relative }: ReportFiles, folder: string): Promise<TestReport[]> {
  const reports: TestReport[] = [];
  for (const path of await listFiles(scratch, folder)) {
    // A relative path starts wherever the compiler ran.
    const locate = (file: string) => (posix.isAbsolute(file) ? relative(file) : undefined);
    reports.push(parseJUnit((await scratch.read(path)) ?? '', locate));
  }
  return reports;
}

/** The files below a folder, without hidden folders and other people's code. */
async function listFiles(root: HostileFolder, start: string): Promise<string[]> {
  const found: string[][] = [];
  const folders = [start];
  for (const folder of folders) {
    found.push(await root.list(folder));
    const children = await root.list(folder, 'folders');
    const isOwn = (child: string) => !NOT_SOURCES.test(child) && !THIRD_PARTY.test(`${child.slice(start.length)}/`);
    folders.push(...children.filter(isOwn).slice(0, MAX_FOLDERS - folders.length));
  }
  return found.flat();
}

/** GoogleTest names no file before version 1.12, nor for a test that crashes, so those tests are looked up. */
async function addMissingFiles(reports: TestReport[], sources: string[], checkout: HostileFolder): Promise<void> {
  const tests = reports.flatMap(({ tests }) => tests).filter(({ name, file }) => !file && name.includes(' > '));
  if (tests.length === 0) return;
  const declared = new Map<string, string>();
  for (const path of sources.slice(0, MAX_SOURCES_READ)) {
    const source = (await checkout.read(path)) ?? '';
    for (const [, suite, name] of source.matchAll(DECLARATION)) declared.set(`${suite} > ${name}`, path);
  }
  for (const test of tests) {
    // Parameters and types add to the name: `Sizes/Suite > Name/0` and `Suite/0 > Name`.
    const [suite = '', name = ''] = test.name.split(' > ');
    const candidates = suite.split('/').map((part) => declared.get(`${part} > ${name.split('/')[0]}`));
    test.file = candidates.find(Boolean);
  }
}
