import { posix } from 'node:path';
import type { ReportFiles } from '../shared/report-files.ts';
import type { LoadFailure, TestReport, TestResult, TestRunner } from '../shared/runner.ts';
import { frontOfPath } from '../shared/runner.ts';

type Results = Pick<TestReport, 'tests' | 'complete'>;

/** `cargo test`, reached through scripts that stand in for `cargo` and `rustdoc` and start each test program. */
export const cargo: TestRunner = {
  name: 'cargo',
  runs: ({ program, args }) => program === 'cargo' && /^(t|test)$/.test(args.find((arg) => !/^[+-]/.test(arg)) ?? ''),
  markers: ['Cargo.toml'],
  probes: `${import.meta.dirname}/probes`,
  prepend: frontOfPath,
  narrows: () => true,
  namesFiles: /\.rs$/,
  async read(files) {
    const reports: TestReport[] = [];
    for (const run of await files.scratch.list('cargo/results', 'folders'))
      reports.push(...(await readRun(run, files)));
    return reports;
  },
};

async function readRun(run: string, { scratch, relative }: ReportFiles): Promise<TestReport[]> {
  const read = async (folder: string, name: string) => (await scratch.read(`${folder}/${name}`)) ?? '';
  const workspace = posix.dirname((await read(run, 'manifest')).trimEnd());
  const locate = (file: string) => relative(file, workspace);
  const results: Results[] = [];
  for (const program of await scratch.list(run, 'folders')) {
    const output = await read(program, 'output');
    const [list, log, sources] = await Promise.all([
      read(program, 'list'),
      read(program, 'log'),
      read(program, 'sources'),
    ]);
    const isCut = (await scratch.read(`${program}/cut`)) !== undefined;
    results.push(
      program.endsWith('doc')
        ? parseDocTests(output, locate)
        : parseLibtest({ list, log, output, sources }, locate, isCut),
    );
  }
  const loadFailures = results.length === 0 ? parseCompileErrors(await read(run, 'errors'), locate) : [];
  if (results.length + loadFailures.length === 0) return [];
  const tests = results.flatMap((result) => result.tests);
  return [{ tests, loadFailures, complete: results.every(({ complete }) => complete) }];
}

type Locate = (file: string) => string | undefined;

const toStatus = (word = '') => (word === 'ok' ? 'passed' : word === 'ignored' ? 'skipped' : 'failed');

/** One test program. Results come from its log file; what it printed gives only the messages. `isCut` is for a sample. */
export function parseLibtest(
  { list, log, output, sources }: Record<'list' | 'log' | 'output' | 'sources', string>,
  locate: Locate,
  isCut = false,
): Results {
  const listed = new Set([...list.matchAll(/^(\S+): test$/gm)].map(([, name]) => name));
  const messages = failureMessages(output);
  const testFile = moduleFiles(sources);
  const tests: TestResult[] = [];
  const add = (name: string, status: TestResult['status']) => {
    const file = testFile(name);
    tests.push({ name: name.replaceAll('::', ' > '), file: file && locate(file), status, message: messages.get(name) });
  };
  // A line is a status, perhaps a reason that spans lines, and last the name.
  for (const entry of log.split(/^(?=(?:ok|failed|ignored)[ :])/m)) {
    const name = entry.trimEnd().split(' ').at(-1) ?? '';
    if (listed.delete(name)) add(name, toStatus(/^\w+/.exec(entry)?.[0]));
  }
  if (isCut) for (const name of listed) add(name ?? '', 'listed');
  return { tests: tests.sort((a, b) => (a.name < b.name ? -1 : 1)), complete: isCut || listed.size === 0 };
}

/** From the first line of rustc's dependency file: the crate's root, then its modules. */
function moduleFiles(sources: string): (test: string) => string | undefined {
  const [root, ...modules] = sources
    .slice(sources.indexOf(': ') + 2)
    .trim()
    .split(/(?<!\\) /)
    .map((path) => path.replaceAll('\\ ', ' '));
  const known = new Set(modules);
  return (test) => {
    let [file, folder] = [root, posix.dirname(root ?? '')];
    for (const part of test.split('::', 32).slice(0, test.includes('::') ? -1 : 0)) {
      folder = posix.join(folder, part);
      file = [`${folder}.rs`, `${folder}/mod.rs`].find((path) => known.has(path)) ?? file;
    }
    return file;
  };
}

/** rustdoc holds back what examples print until after its result lines, so only the announced number are read. */
export function parseDocTests(output: string, locate: Locate): Results {
  const messages = failureMessages(output);
  const found: (TestResult & { line: number })[] = [];
  let [awaited, inFailures] = [0, false];
  for (const line of output.split('\n')) {
    if (line === 'failures:' || line === 'successes:') inFailures = true;
    if (line.startsWith('test result: ')) inFailures = false;
    if (inFailures || line.length > 2000) continue;
    awaited += Number(/^running (\d+) tests?$/.exec(line)?.[1] ?? 0);
    const [, title = '', file, item, number, word] =
      /^test ((.+?) - (.*?) ?\(line (\d+)\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)/.exec(line) ?? [];
    if (!file || awaited === 0) continue;
    awaited--;
    // The line number would make an example another test whenever the code above it grows.
    const name = item ? `doc > ${item}` : 'doc';
    found.push({
      name,
      file: locate(file),
      status: toStatus(word),
      message: messages.get(title),
      line: Number(number),
    });
  }
  return { tests: found.sort((a, b) => a.line - b.line).map(({ line: _, ...test }) => test), complete: awaited === 0 };
}

function failureMessages(output: string): Map<string, string> {
  const sections = output.split(/^---- /m).slice(1);
  return new Map(
    sections.map((section) => {
      const [title = '', body = ''] = section.split(' stdout ----\n', 2);
      return [title, body.split('\nfailures:\n', 1)[0] ?? ''];
    }),
  );
}

function parseCompileErrors(errors: string, locate: Locate): LoadFailure[] {
  if (!errors.includes('could not compile')) return [];
  const failures = errors.split(/^(?=error|warning)/m).flatMap((message) => {
    const file = message.startsWith('error') && /^ *--> (.+?):\d/m.exec(message)?.[1];
    return file ? { file: locate(file), message } : [];
  });
  return failures.length > 0
    ? [...new Map(failures.reverse().map((one) => [one.file, one])).values()]
    : [{ message: errors }];
}
