import type { ReportFiles } from './report-files.ts';

export interface TestResult {
  /** Suite names and the test's own, joined by ` > `. Names repeat in real suites. */
  name: string;
  /** Relative to the checkout's root, where the runner tells. */
  file?: string;
  /** `skipped` covers to-do tests and expected failures: neither shows that anything works. */
  status: 'passed' | 'failed' | 'skipped';
  message?: string;
}

/** A file, module or package whose tests could not be loaded or compiled. */
export interface LoadFailure {
  /** Relative to the checkout's root; a folder for a package. Absent if the runner does not say. */
  file?: string;
  message: string;
}

export interface TestReport {
  /** In the order that the runner gave them. */
  tests: TestResult[];
  loadFailures: LoadFailure[];
  /** False if the runner began and did not reach its own end, as when the process exits early. */
  complete: boolean;
}

export interface TestCommand {
  /** One link of a chain, with package scripts already expanded. */
  command: string;
  /** Its working directory, relative to the checkout's root; empty for the root. */
  cwd: string;
  /** The check's `report`: a JUnit XML or TAP file that it writes, relative to the checkout's root. */
  report?: string;
  /** Test files (relative to the root) to keep to, if the runner can be told so safely. */
  only?: string[];
  /** The checkout on the host and as commands see it. Its content is hostile. */
  root: { host: string; inside: string };
  /** An empty folder outside the checkout for reporters and their output, writable by the command. */
  scratch: { host: string; inside: string };
}

/** A test command, made to give a result for each test. */
export interface Instrumented {
  /** To run by bash in the command's working directory. */
  script: string;
  /** Nothing if there is no per-test result; then `problem` may say why, as for an oversized report. */
  collect(output: string): Promise<{ report?: TestReport; problem?: string }>;
}

/** A runner's program and its arguments, as found in a command. */
export interface Invocation {
  program: string;
  args: string[];
}

/** The test runners of one toolchain, and how their results are got. */
export interface TestRunner {
  /** Whether the invocation runs tests with one of these runners. */
  runs(invocation: Invocation): boolean;
  /** Files that show that a wrapper may start one of these runners. Without the list, any wrapper may. */
  markers?: string[];
  /** The folder under `probes/` to copy into the scratch folder. */
  probes?: string;
  /** What to put in front of each variable's present value, given where the command sees the probes. */
  prepend?(probes: string): Prefix[];
  /** Whether the probes can keep this invocation to some files without changing what else it does. */
  narrows?(invocation: Invocation): boolean;
  /** Removes reports that are there before the command runs. */
  clear?(files: ReportFiles): Promise<void>;
  read(files: ReportFiles, output: string): Promise<TestReport[]>;
}

export interface Prefix {
  variable: string;
  value: string;
  separator: string;
}
