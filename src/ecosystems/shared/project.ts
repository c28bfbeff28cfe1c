export type CheckKind = 'build' | 'test' | 'lint' | 'format' | 'types' | 'other';

/** A command with the context that its package script or chain gave it. */
export interface Step {
  command: string;
  /** Where `prelude` ends up, relative to the root of the checkout; empty for the root. */
  cwd: string;
  /** Shell statements that run first, starting at the root: changes of folder and exports. */
  prelude: string[];
  /** The package script that it was written in. */
  origin?: string;
  /** It runs only because the task that was asked for depends on its script. */
  prerequisite?: boolean;
}

/** A step of set-up, which may be given a network. */
export interface SetupStep extends Step {
  /** What runs, if `command` is only a summary for people. */
  script?: string;
  network: boolean;
}

/** A program that a project needs where its checks run. */
export interface ToolchainRequirement {
  name: string;
  /** Prints its version. */
  probe: string;
  /** A variable that chooses among installed versions, and a script that prints its value. */
  choice?: { variable: string; script: string } | undefined;
  /** What the repository asks for, as a semver range where it is one. */
  wanted?: string | undefined;
}

/** Fetches third-party code. Its outputs are cached, so they must hold nothing of the project itself. */
export interface Install {
  /** A summary of `script`, for people. */
  command: string;
  script: string;
  /** Changes whenever the outputs could. */
  inputs: string;
  /** Folders in the checkout, or under `~/`. */
  outputs: string[];
  /** A lesser install to try if this one breaks, and what the evidence must then say. */
  fallback?: { command: string; caveat: string };
  /** Files that the install sees in place of the committed ones. */
  replaced?: Record<string, string>;
}

/** What one language's tooling makes of a tree. */
export interface Project {
  /** Unique among all ecosystems' projects. It starts the names of its checks where a tree has several projects. */
  name: string;
  toolchains: ToolchainRequirement[];
  install?: Install | undefined;
  /** What a repository's own `setup:` relies on, such as its package manager. It then takes the place of `install`. */
  bootstrap?: Install | undefined;
  /** Whether `install` is the configured `setup:`, which then runs in no other way. */
  runsSetup?: boolean;
  /** Links or builds the project itself, anew in each state. */
  link: SetupStep[];
  /** Folders for the front of PATH, in the checkout or under `~/`. */
  path: string[];
  /** A value may start with `~/`. */
  env: Record<string, string>;
  /** Set once set-up is over, so that tools do not wait for a network. */
  offline: Record<string, string>;
  /** An `optional` suite is one that the project's usual command leaves out. */
  checks: { name: string; run: string; kind: CheckKind; optional?: boolean }[];
  /** Takes the paths to format as further arguments. */
  formatter?: { command: string; files: RegExp } | undefined;
  /** Fetches some small package in an empty folder, for tools that have no setting to tell their default registry. */
  registryDiscovery?: string;
}

/** Where set-up puts package managers. */
export const TOOLS = '~/.patchproof-tools';

/** A set-up step that runs at the root, with a network. */
export const onlineStep = (command: string, prelude: string[] = []): SetupStep => ({
  command,
  cwd: '',
  prelude,
  network: true,
});
