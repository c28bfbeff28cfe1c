import type { Syntax } from '../syntax/syntax.ts';
import type { ChangedFile } from '../text/lines.ts';
import type { Actions } from './shared/actions.ts';
import type { Call } from './shared/calls.ts';
import type { Edits } from './shared/edits.ts';
import type { EmbeddedSettings } from './shared/embedded-settings.ts';
import type { LockfileFormat, ManifestFormat } from './shared/manifests.ts';
import type { OutputPatterns } from './shared/output.ts';
import type { CheckKind, Project, SetupStep, Step } from './shared/project.ts';
import type { RegistrySettings } from './shared/registries.ts';
import type { Invocation, TestRunner } from './shared/runner.ts';
import type { ToolchainSupport } from './shared/toolchains.ts';
import type { Tree } from './shared/tree.ts';
import type { StatedApplication } from './shared/web-server.ts';

/**
 * All that Patchproof knows about one language and its tools. Each folder beside this file exports one as `ecosystem`
 * from its `index.ts`, and gives only the members that it has a use for. `shared/` holds the parts that any may use.
 */
export interface Ecosystem {
  /** The name of its folder. */
  id: string;
  toolchains?: ToolchainSupport;
  files?: FilePatterns;

  /** Matches the paths whose content `detect` reads, given all of a tree's. Of other files it gets only names and ids. */
  reads?(paths: string[]): RegExp;
  /** Matches the names of the files that may make a folder below the root a project. `detect` is given each as a tree. */
  roots?: RegExp;
  /**
   * How to install and check the project at the root of a tree, if there is one. `setup` is the configured `setup:`, and
   * `calls` is what the repository's own commands start there. Its install must do the work of those that
   * `commands.installs` accepts, and fetch what the others would fetch as they go.
   */
  detect?(tree: Tree, setup?: string, calls?: Call[]): Project | undefined;
  /** A tool of its own that checks the whole repository, whatever other projects that holds. */
  companion?(tree: Tree, calls: Call[]): Project | undefined;
  /** The files, among those that it `reads`, that may say how to start the application. `env` is the configured `env:`. */
  application?: {
    files: RegExp;
    read(tree: Tree, path: string, env: Record<string, string>): Promise<StatedApplication | undefined>;
  };
  /** Whether its checks count only where no other ecosystem finds tests. */
  isFallback?: boolean;
  /** Resolves commands that only call a manifest's scripts, so that each script's steps can be judged apart. */
  scripts?(tree: Tree): ScriptResolver | undefined;
  /** Reads the operator's registry settings on the host, by the kind of project that they serve. */
  registries?: Record<string, () => Promise<Partial<RegistrySettings>>>;
  /** Variables that keep an install to the packages that were published by a date, for replaying old commits. */
  publishedBy?(tree: Tree, isoDate: string): Record<string, string>;
  /** Variables that make its package manager give up at once without a network. Every check gets them, since any test may start it. */
  withoutRetries?: Record<string, string>;

  runners?: TestRunner[];
  commands?: Commands;
  actions?: Actions;
  dependencies?: Dependencies;
  syntax?: Syntax;
  /** How to read what its tools print. */
  output?: OutputPatterns;
  /** How its code is marked, emptied and mutated, for the proofs. */
  edits?: Edits;
  tampering?: Tampering;
  /** Whether another language's project may build its code as an extension, and be what tests it. */
  writesExtensions?: boolean;
}

/** What a file is, going by its name. A pattern is matched against the name alone unless its comment says "paths". */
interface FilePatterns {
  /** Each makes its folder the root of a project. */
  manifests?: RegExp;
  /** Further files that describe a package. Like manifests, they are not test data even in a test folder. */
  packageFiles?: RegExp;
  /** Files that declare dependencies and hold no code. Tests that merely load after a change to these prove nothing. */
  notCode?: RegExp;
  lockfiles?: RegExp;
  /** Paths of the product's own code, even where a folder or file among them is named like a test. */
  source?: RegExp;
  /** Tests, wherever they are. */
  tests?: RegExp;
  /** Tests if they are in a test folder. */
  testsInTestFolder?: RegExp;
  /** Files that a runner runs whatever they are called, if they are in a test folder. Helpers are told by their names. */
  runByFolder?: RegExp;
  /** Paths of tests that the usual test command leaves out. */
  integrationTests?: RegExp;
  /** Paths of tests that only a type checker reads, so that no runner reports them. */
  typeTests?: RegExp;
  /** Whether a source file declares a test among its code. */
  declaresTest?(path: string, text: string): boolean;
  /** A test runner's settings and hooks. */
  runnerSettings?: RegExp[];
  /** Paths that a program writes. */
  generated?: RegExp;
  /** Paths among installed third-party packages. */
  installed?: RegExp;
  /** What its tools leave behind, as lines of a `.gitignore`. One with a leading `/` is left out if that path is tracked. */
  byProducts?: string[];
  /** Paths of the by-products that get a note if a change commits them. */
  stray?: RegExp;
}

/** The scripts that a command's words call, each as a step. Nothing if the command is to run as written. */
export type ScriptResolver = (words: string[], caller: Omit<Step, 'command'>) => Step[] | undefined;

/** A command `publishes` a release, `reports` on results to a person or a service, or checks something `online`. */
export type CommandRole = 'publishes' | 'reports' | 'online';

/** What its programs do when a shell command names them. A pattern is matched against a program's name. */
export interface Commands {
  /** By `Project.kind`, the programs that need such a project. */
  programs?: Record<string, RegExp>;
  /** The commands that cannot be checks here. These are matched against a program with its arguments. */
  roles?: Partial<Record<CommandRole, RegExp>>;
  /** Programs that may run the rest of their arguments as a command. */
  launchers?: RegExp;
  /** The launchers that say nothing about what a command does, and are left out of a check's name and kind. */
  wrappers?: RegExp;
  /** Programs whose first argument is a script. */
  interpreters?: RegExp;
  /** Programs that run tasks by name, so that a task called `test` runs tests. */
  taskRunners?: RegExp;
  /** By program, the files that tell a task runner what to run. */
  taskFiles?: Record<string, string[]>;
  /** Matches the text of such a file if a task in it may pass although one of its commands fails or is left out. */
  lenientTasks?: RegExp;
  /** Programs whose first argument belongs in a check's name. */
  withSubcommand?: RegExp;
  /** The kind of check that a command is. These are matched against a program with its arguments. */
  kinds?: Partial<Record<Exclude<CheckKind, 'test'>, RegExp>>;
  /** The name of the program at a path, where that is not the file's name. */
  programName?(path: string): string | undefined;
  /** If it only launches a package manager's install, as `npx pnpm install` does, the index of the argument that names that manager. */
  launchesInstall?(invocation: Invocation): number | undefined;
  /** Whether it only installs third-party code or a tool, so that the project's install can take its place. */
  installs?(invocation: Invocation): boolean;
  /** The folders of the projects that it installs into the environment in which it runs, so that they can import one another. */
  installsTogether?(invocation: Invocation): string[];
  /** The words by which it chooses the packages of the project's install. Jobs that differ in them get an install each. */
  chooses?(invocation: Invocation): string[];
  /** A script in which each command that only works online is replaced by one that checks the same without a network. */
  offline?(script: string): string;
  /** The folder that its options tell it to work in. */
  folder?(invocation: Invocation): string | undefined;
  /** The folder in which it leaves a build that later runs take up as it is, and the arguments that decide what is built there. */
  buildsIn?(invocation: Invocation): { folder: string; settings: string[] } | undefined;
  /** The shell commands of the tasks that it runs. `tree` is the whole repository. */
  recipes?(call: Call, tree: Tree): string[] | undefined;
  /** Whether it runs none, though its name or a task's suggests that it does. */
  runsNoTests?(invocation: Invocation): boolean;
  /** Whether it runs tests in a way that none of `runners` knows. */
  runsTests?(invocation: Invocation): boolean;
  /** Whether it `surely` or `perhaps` runs several suites and stops at the first red one. */
  stopsAtRed?(invocation: Invocation, isRunner: (program: string) => boolean): 'surely' | 'perhaps' | undefined;
}

/** How its dependencies are declared and locked, so that a change to them can be held to what a maintainer approved. */
export interface Dependencies {
  manifests: ManifestFormat[];
  lockfiles?: LockfileFormat[];
  relock?: Relock;
}

/** How the runtime brings lockfiles in line with their manifests. */
export interface Relock {
  /** The lockfiles at the root that `steps` can complete from the manifests alone. */
  lockfiles?: string[];
  /** The manifests that `steps` complete too. */
  manifests?: string[];
  /** None of these may run an install script. `changed` is what the change asks for, and in which manifest. */
  steps(tree: Tree, changed: { name: string; spec: string; path: string }[]): SetupStep[];
  /**
   * A written lockfile's text without the server's mirrors, which the repository's CI cannot reach, or why they cannot be
   * taken out. Nothing for a file that names none. `read` gives the text of a file as the repository has it.
   */
  withoutMirrors?(
    lockfile: { name: string; text: string; before: string },
    read: (path: string) => Promise<string>,
  ): Promise<string | { command: string; problem: string } | undefined>;
}

/** How a change can weaken its checks other than in source code, which `syntax` covers. */
export interface Tampering {
  /** Added lines that turn a check off or down, in files (by path) that are otherwise free to change. */
  switches?: {
    file: RegExp;
    line: RegExp;
    kind: 'runner-settings-changed' | 'threshold-changed' | 'suppression-added';
  }[];
  /** By file name or as `*.extension`, the manifests that hold a runner's settings among other things. */
  embeddedSettings?: Record<string, EmbeddedSettings>;
  /**
   * What a change alters of the scripts that checks run; `name` helps to find the line. Nothing for a file that is not one
   * of the ecosystem's. `calls` are the programs, with their arguments, of the checks that would read the file.
   */
  changedScripts?(file: ChangedFile, calls: string[][]): { message: string; name?: string }[] | undefined;
  /** Paths that are loaded in place of a test runner, or before it. */
  shadowsRunner?: RegExp;
  /** Paths that count as source but can steer a runner. `eval` undoes a solution's changes to them. */
  steersRunner?: RegExp;
  /** The packages that decide whether a test passes, which must come from their registry. */
  runnerPackages?: RegExp;
}
