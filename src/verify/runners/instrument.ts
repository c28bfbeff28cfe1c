import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { withPrefixes } from './command.ts';
import { installProbes } from './install-probes.ts';
import { parseJUnit } from './junit.ts';
import { BadReport, openReportFiles, type ReportFiles } from './report-files.ts';
import type { Instrumented, TestCommand, TestReport, TestRunner } from './runner.ts';
import { isTap, parseTap } from './tap.ts';
import { narrowedTo, runnersIn, TEST_RUNNERS } from './toolchains.ts';

const MAX_MESSAGE = 2000;

/**
 * Makes a test command give a result for each test. No argument is added to it: variables exported in front of it
 * lead each runner to a probe, which works alike behind launchers, Makefiles and workspace tools.
 */
export async function instrument(test: TestCommand): Promise<Instrumented> {
  const files = await openReportFiles(test);
  const { named, direct } = runnersIn(test.command);
  const toolchains = direct ? [direct.toolchain] : [...new Set([...named, ...(await behindWrapper(files))])];
  const only = narrowedTo(test)?.map((path) => posix.join(test.root.inside, path));

  for (const toolchain of toolchains) {
    if (toolchain.probes) installProbes(toolchain.probes, test.scratch.host, only);
    await toolchain.clear?.(files);
  }
  if (test.report) await files.checkout.remove(test.report);
  const prefixes = toolchains.flatMap(
    ({ prepend, probes = '' }) => prepend?.(posix.join(test.scratch.inside, probes)) ?? [],
  );

  const fromRunners = async (output: string) => {
    const reports: TestReport[] = [];
    for (const toolchain of toolchains) reports.push(...(await toolchain.read(files, output)));
    return reports;
  };
  const fromFile = () => readReportFile(test.report, files);
  const fromOutput = async (output: string) => (isTap(output) ? [parseTap(output)] : []);
  // A runner that has a channel of its own is never judged by what its tests print.
  const sources = direct ? [fromRunners, fromFile] : test.report ? [fromFile, fromRunners] : [fromRunners, fromOutput];

  return {
    script: withPrefixes(test.command, prefixes),
    async collect(output) {
      try {
        for (const source of sources) {
          const reports = await source(stripVTControlCharacters(output));
          if (reports.length > 0) return { report: merge(reports, test) };
        }
      } catch (error) {
        if (error instanceof BadReport) return { problem: error.message };
        throw error;
      }
      return test.report ? { problem: `The command did not write ${test.report} as a regular file.` } : {};
    },
  };
}

async function behindWrapper({ checkout, cwd }: ReportFiles): Promise<TestRunner[]> {
  const names = new Set(
    [...(await checkout.list('')), ...(await checkout.list(cwd))].map((path) => posix.basename(path)),
  );
  return TEST_RUNNERS.filter(({ markers }) => markers?.some((name) => names.has(name)) ?? true);
}

async function readReportFile(path: string | undefined, { checkout, relative }: ReportFiles): Promise<TestReport[]> {
  const text = path && (await checkout.read(path));
  if (text === undefined) return [];
  if (text.trimStart().startsWith('<')) return [parseJUnit(text, relative)];
  if (isTap(text)) return [parseTap(text)];
  throw new BadReport(`${path} is neither JUnit XML nor TAP.`);
}

/** One report, free of the paths that differ from one checkout to the next. */
function merge(reports: TestReport[], { root, scratch }: TestCommand): TestReport {
  const tidy = (text: string) =>
    stripVTControlCharacters(text.slice(0, 2 * MAX_MESSAGE))
      .replaceAll(scratch.inside, '<scratch>')
      .replaceAll(`file://${root.inside}/`, '')
      .replaceAll(`${root.inside}/`, '')
      .replaceAll(root.inside, '.')
      .trim()
      .slice(0, MAX_MESSAGE);
  return {
    tests: reports
      .flatMap(({ tests }) => tests)
      .map(({ name, file, status, message }) => ({
        name: tidy(name),
        ...(file !== undefined && { file }),
        status,
        ...(status === 'failed' && message && { message: tidy(message) }),
      })),
    loadFailures: reports
      .flatMap(({ loadFailures }) => loadFailures)
      .map(({ file, message }) => ({ ...(file !== undefined && { file }), message: tidy(message) })),
    complete: reports.every(({ complete }) => complete),
  };
}
