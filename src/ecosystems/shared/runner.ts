import type { ReportFiles } from './report-files.ts';

/** One test's result, as a runner reported it. */
export interface TestResult {
  /** Suite names and the test's own, joined by ` > `. Names repeat in real suites. */
  name: string;
  /** Relative to the checkout's root, where the runner tells. */
  file?: string;
  /**
   * `skipped` covers to-do tests and expected failures: neither shows that anything works. A `listed` test exists, and
   * was left out of a sample.
   */
  status: 'passed' | 'failed' | 'skipped' | 'listed';
  message?: string;
  /** The line of `file` at which it failed: that of the test's own body, not of a helper that it called. */
  line?: number;
  /** For a listed test: whether it may start subtests, which no list has. */
  mayHaveSubtests?: boolean;
}

/** A file, module or package whose tests could not be loaded or compiled. */
export interface LoadFailure {
  /** Relative to the checkout's root; a folder for a package. Absent if the runner does not say. */
  file?: string;
  message: string;
}

/** The results of one run of a test runner. */
export interface TestReport {
  /** In the order that the runner gave them. */
  tests: TestResult[];
  loadFailures: LoadFailure[];
  /** False if the runner began and did not reach its own end, as when the process exits early. */
  complete: boolean;
  /** How many of its processes were ended because they stayed on after their last test. */
  lingered?: number;
}

/** A runner's program and its arguments, as found in a command. */
export interface Invocation {
  program: string;
  args: string[];
}

/** One or more test runners that are reached in the same way, and how their results are got. */
export interface TestRunner {
  /**
   * Names its folder in a command's scratch folder, which gets its probes, `shim.sh` and an empty `results`. A file `only`
   * there has the files to keep to, and `names` the tests in them. A file `sample` has the seconds after which, once a test has passed, the probes may
   * just list the rest.
   */
  name: string;
  /** Whether the invocation runs tests with one of these runners. */
  runs(invocation: Invocation): boolean;
  /** Files that show that a wrapper may start one of these runners. Without the list, any wrapper may. */
  markers?: string[];
  /** The folder of scripts that run inside the runner and write its results. The package ships it as it is. */
  probes?: string;
  /** What to put in front of each variable's present value, given where the command sees the probes. */
  prepend?(probes: string): Prefix[];
  /** Whether the probes can keep this invocation to some files without changing what else it does. */
  narrows?(invocation: Invocation, launchers: Invocation[]): boolean;
  /** Whether each test file gets modules of its own, so that one cannot patch the code that another tests. */
  isolates?(invocation: Invocation): boolean;
  /** Matches the test files of which each folder's are a program of their own, whatever starts them. */
  isolatesFolders?: RegExp;
  /** Keeps a runner that has no probes to some files, given where the command sees its folder. */
  narrowing?(only: string[], folder: string): Narrowing | undefined;
  /** Matches the test files that it always names in its results, so that one which it does not name has not run. */
  namesFiles?: RegExp;
  /** Removes reports that are there before the command runs. */
  clear?(files: ReportFiles): Promise<void>;
  /** The results of each run that the command started. */
  read(files: ReportFiles, output: string): Promise<TestReport[]>;
}

/** Files for a runner's folder, by name, and shell statements that run before the command. */
export interface Narrowing {
  files: Record<string, string>;
  prelude: string[];
}

/** A value to put in front of a variable's own. */
export interface Prefix {
  variable: string;
  value: string;
  separator: string;
}

/** The `prepend` of a runner whose probes stand in for its program, from their `bin` folder. */
export const frontOfPath = (probes: string): Prefix[] => [{ variable: 'PATH', value: `${probes}/bin`, separator: ':' }];

/** Whether an interpreter is started on a file in the test folder. */
export const startsTestFolder = ({ args }: Invocation): boolean =>
  /^(\.\/)?tests?(\/|$)/.test(args.find((arg) => !arg.startsWith('-')) ?? '');
