import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import {
  BadReport,
  type CommandFolders,
  openReportFiles,
  type ReportFiles,
} from '../../ecosystems/shared/report-files.ts';
import type { Prefix, TestReport, TestRunner } from '../../ecosystems/shared/runner.ts';
import { isTap, parseTap } from '../../ecosystems/shared/tap.ts';
import { linesNamed } from '../../ecosystems/shared/traces.ts';
import { runnersIn, TEST_RUNNERS } from '../../environment/commands.ts';
import { simpleCommands } from '../../syntax/shell.ts';
import { quote } from '../../text/quote.ts';
import { clearNamedReports, readNamedReports } from './named-reports.ts';

const MAX_MESSAGE = 2000;
const SHIM = join(import.meta.dirname, '../../ecosystems/shared/shim.sh');

/** A command that runs tests, and where it runs. */
interface TestCommand extends CommandFolders {
  /** One step of a chain, with package scripts already expanded. */
  command: string;
  /** The check's `report`: a JUnit XML or TAP file that it writes, relative to the checkout's root. */
  report?: string;
  /** Test files (relative to the root) to keep to. Of the tests that the command runs, it may run more than these, never fewer. */
  only?: string[];
  /** The tests in those files to keep to, by their reported names. It may run more of them too. */
  names?: string[] | undefined;
  /** Lets a runner that can list its tests stop running them after so long. */
  sampleSeconds?: number | undefined;
}

/** A test command, made to give a result for each test. */
interface Instrumented {
  /** To run by bash in the command's working directory. */
  script: string;
  /** Nothing if there is no per-test result; then `problem` may say why, as for an oversized report. */
  collect(output: string): Promise<{ report?: TestReport; problem?: string }>;
}

/**
 * Makes a test command give a result for each test. No argument is added to it: variables exported in front of it
 * lead each runner to a probe, which works alike behind launchers, Makefiles and workspace tools.
 */
export async function instrument(test: TestCommand): Promise<Instrumented> {
  const files = await openReportFiles(test);
  const { named, direct } = runnersIn(test.command);
  const runners = direct ? [direct.runner] : [...new Set([...named, ...(await behindWrapper(files))])];
  // Behind a wrapper each probe decides for itself. A list of files has one on each line.
  const narrows = !direct || direct.runner.narrows?.(direct.invocation, direct.launchers);
  const wanted = narrows && test.only?.length && !test.only.join().includes('\n') ? test.only : undefined;
  const only = wanted?.map((path) => posix.join(test.root.inside, path, '.'));
  const names = only && !test.names?.join().includes('\n') ? test.names : undefined;
  const prelude: string[] = [];

  for (const runner of runners) {
    const folder = join(test.scratch.host, runner.name);
    if (runner.probes) installProbes(runner.probes, folder, { only, names, sample: test.sampleSeconds?.toString() });
    const narrowing = only && runner.narrowing?.(only, posix.join(test.scratch.inside, runner.name));
    if (narrowing) mkdirSync(folder, { recursive: true });
    for (const [name, content] of Object.entries(narrowing?.files ?? {})) writeFileSync(join(folder, name), content);
    prelude.push(...(narrowing?.prelude ?? []));
    await runner.clear?.(files);
  }
  if (test.report) await clearNamedReports(test.report, files);
  const prefixes = runners.flatMap(({ prepend, name }) => prepend?.(posix.join(test.scratch.inside, name)) ?? []);

  const fromRunners = async (output: string) => {
    const reports: TestReport[] = [];
    for (const runner of runners) reports.push(...(await runner.read(files, output)));
    return reports;
  };
  const fromFile = async () => (test.report ? readNamedReports(test.report, files) : []);
  const fromOutput = async (output: string) => (isTap(output) ? [parseTap(output)] : []);
  // A runner that has a channel of its own is never judged by what its tests print.
  const sources = direct ? [fromRunners, fromFile] : test.report ? [fromFile, fromRunners] : [fromRunners, fromOutput];

  return {
    script: [...prelude, withPrefixes(test.command, prefixes)].join('\n'),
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
      const problem = `The report ${test.report} matched nothing: the command did not write JUnit XML or TAP to a regular file there.`;
      return test.report ? { problem } : {};
    },
  };
}

async function behindWrapper({ checkout, cwd }: ReportFiles): Promise<TestRunner[]> {
  const names = new Set(
    [...(await checkout.list('')), ...(await checkout.list(cwd))].map((path) => posix.basename(path)),
  );
  return TEST_RUNNERS.filter(({ markers }) => markers?.some((name) => names.has(name)) ?? true);
}

/** One report, free of the paths that differ from one checkout to the next. */
function merge(reports: TestReport[], { root, scratch, names }: TestCommand): TestReport {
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
      // Some runners call a test skipped that their filter left out.
      .filter(({ name, status }) => status !== 'skipped' || (names?.includes(name) ?? true))
      .map(({ name, file, status, message, mayHaveSubtests, line = linesNamed(message, file).at(-1) }) => ({
        name: tidy(name),
        ...(file !== undefined && { file }),
        status,
        ...(mayHaveSubtests && { mayHaveSubtests }),
        ...(status === 'failed' && message && { message: tidy(message) }),
        ...(status === 'failed' && line && { line }),
      })),
    loadFailures: reports
      .flatMap(({ loadFailures }) => loadFailures)
      .map(({ file, message }) => ({ ...(file !== undefined && { file }), message: tidy(message) })),
    complete: reports.every(({ complete }) => complete),
    ...(reports.some(({ lingered }) => lingered) && { lingered: reports.filter(({ lingered }) => lingered).length }),
  };
}

/** The script, with each prefix in front of its variable's value: the inherited one, and any that the script sets. */
function withPrefixes(script: string, prefixes: Prefix[]): string {
  let edited = script;
  for (const { start } of simpleCommands(script)
    .flat()
    .sort((a, b) => b.start - a.start)) {
    for (const { variable, value, separator } of prefixes.filter((p) => script.startsWith(`${p.variable}=`, start))) {
      const at = start + variable.length + 1;
      edited = edited.slice(0, at) + quote(value + separator) + edited.slice(at);
    }
  }
  const exports = prefixes.map(
    ({ variable, value, separator }) =>
      `export ${variable}=${quote(value)}"\${${variable}:+${separator}$${variable}}"\n`,
  );
  return exports.join('') + edited;
}

/** Each runner's files by path, read once in a process. */
const loaded = new Map<string, [path: string, content: Buffer][]>();

/** Writes a runner's probes into a command's scratch folder, with a file of lines for each of the `orders` that is given. */
function installProbes(source: string, folder: string, orders: Record<string, string | string[] | undefined>): void {
  const files = loaded.get(source) ?? load(source);
  loaded.set(source, files);
  for (const inner of new Set(['results', ...files.map(([path]) => dirname(path))]))
    mkdirSync(join(folder, inner), { recursive: true });
  // The mode is set here, since a package manager may not keep it.
  for (const [path, content] of files) writeFileSync(join(folder, path), content, { mode: 0o755 });
  for (const [name, lines] of Object.entries(orders))
    if (lines) writeFileSync(join(folder, name), `${[lines].flat().join('\n')}\n`);
}

function load(folder: string): [path: string, content: Buffer][] {
  const own = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return [
    ['shim.sh', readFileSync(SHIM)],
    ...own.map((path): [string, Buffer] => [relative(folder, path), readFileSync(path)]),
  ];
}
