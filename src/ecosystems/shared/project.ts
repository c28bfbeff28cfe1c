import type { Origin } from '../../text/origin.ts';
import { quote } from '../../text/quote.ts';
import type { WantedToolchain } from './toolchains.ts';
import type { Tree } from './tree.ts';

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
  /** Whether it builds the project, which some tests may have no use for. */
  builds?: boolean;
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
  fallback?: { command: string; script?: string; caveat: string };
  /** The install to use if the output matches `when`, which shows a lockfile that is out of step with its manifest. */
  unlocked?: { lockfile: string; when: string; script: string; caveat: string };
  /** Files that the install sees in place of the committed ones. */
  replaced?: Record<string, string>;
}

/** A folder in which a compiler keeps its work, and finds out by itself what of that still holds. */
export interface CompilerCache {
  /** In the checkout, or under `~/`. */
  folder: string;
  /** Patterns for the paths in it that are safe to carry to another tree, if not all are. */
  parts?: string[];
  /** A command that removes, from inside it, what no pattern can tell to be unsafe. */
  prune?: string;
}

/** What one language's tooling makes of a tree. */
export interface Project {
  /** Unique among all ecosystems' projects. It starts the names of its checks where a tree has several projects. */
  name: string;
  /** The tool that it is built with, which says whose registries it uses. */
  kind: string;
  /** Relative to the repository's root; empty for the root. */
  dir: string;
  /** The manifest that it was found by. */
  from?: Origin;
  /** The files and folders of the repository that it depends on by local paths. */
  uses: string[];
  /** Whether a folder below its own, which has a manifest, is a part of it, as a member of a workspace is. */
  includes?(folder: string): boolean;
  /** Whether its checks count only where no other project has tests. */
  isFallback?: boolean;
  /** Whether its checks count beside those of any other project, and any file may affect them. */
  isCompanion?: boolean;
  /** What it needs where its checks run. The versions come from the files that `Ecosystem.toolchains` reads. */
  toolchains: WantedToolchain[];
  install?: Install | undefined;
  /** What a repository's own `setup:` relies on, such as its package manager. It then takes the place of `install`. */
  bootstrap?: Install | undefined;
  /** An install of the repository's own that refuses to run, since this lockfile is not committed. `install` does without it. */
  missingLockfile?: { command: string; path: string } | undefined;
  /** Whether `install` is the configured `setup:`, which then runs in no other way. */
  runsSetup?: boolean;
  /** Links or builds the project itself, anew in each state. */
  link: SetupStep[];
  compilerCache?: CompilerCache | undefined;
  /** Folders for the front of PATH, in the checkout or under `~/`. */
  path: string[];
  /** A value may have `~/` at its start or after `=`. */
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

/** What names the project of a `kind` at the root of a tree. `uses` starts at that tree too. */
export function identify(
  kind: string,
  tree: Tree,
  uses: string[] = [],
): Pick<Project, 'name' | 'kind' | 'dir' | 'uses'> {
  const { dir } = tree;
  return { name: dir ? `${kind} ${dir}` : kind, kind, dir, uses: [...new Set(uses.map((path) => tree.locate(path)))] };
}

/** Where set-up puts a project's package managers and tools. */
export const toolsFolder = (tree: Tree): string => tree.home('.patchproof-tools');

const NOTE = 'patchproof: not verified: ';

/** A statement by which an install says what it had to leave out. */
export const printNote = (sentence: string): string => `echo ${quote(NOTE + sentence)}`;

/** What an install's output says that it left out. */
export function installNotes(log: string): string[] {
  return [...new Set(log.split('\n').flatMap((line) => (line.startsWith(NOTE) ? line.slice(NOTE.length).trim() : [])))];
}

/** The `unlocked` of an install that keeps to `lockfile`. */
export function unlockedInstall(tree: Tree, lockfile: string, when: RegExp, script: string): Install['unlocked'] {
  const caveat = `${tree.locate(lockfile)} is out of step with its manifest on the base, so the install did not keep to it.`;
  return { lockfile: tree.locate(lockfile), when: when.source, script, caveat };
}

/** A set-up step that runs at the root, with a network. */
export const onlineStep = (command: string, prelude: string[] = []): SetupStep => ({
  command,
  cwd: '',
  prelude,
  network: true,
});
