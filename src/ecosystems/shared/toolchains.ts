import type { Origin } from '../../text/origin.ts';

/** What a repository asks for: a language's toolchain, a plain program, a server or a C library. */
export interface WantedToolchain {
  /** Such as `node`, `postgresql` or `libpq`. A program's name, such as `mvn`, stands for its toolchain. */
  name: string;
  /** As the repository writes it: a version, the start of one, a range or a word such as `lts/*`. Absent if any will do. */
  version?: string | undefined;
  from?: Origin | undefined;
  /** It only says which version to take, should another request ask for the toolchain. */
  versionOnly?: boolean;
  /** A sentence that says why its file or its version could not be read. It then asks for nothing. */
  problem?: string;
}

/** Something that can be found on the host or fetched: a language's toolchain, a program, a server or a C library. */
export interface Toolchain {
  name: string;
  /** Its name in the evidence, where that is its program's. */
  reportedAs?: string;
  /** Further names that set-up actions and version managers have for it. */
  aliases?: string[];
  /** A command that calls one of these needs it. */
  programs?: string[];
  /** The Debian and Ubuntu packages that hold it. */
  debian?: RegExp;
  /** Prints its version, and fails if it is missing. */
  probe: string;
  /** The toolchains that it cannot work without. */
  needs?: string[];
  /** Rewrites what its users write for a version, such as a release's name, in the usual notation. */
  normalize?(version: string): string;
  /** How many of a version's numbers name a release line: 1 for Node 22, 2 for Python 3.12. The default is 1. */
  lineLength?: 1 | 2;
  /** The release line to fetch when a request leaves the choice open. Without one, it is the newest. */
  preferred?: string;
  /** The range that a workflow counts on if it names no version, where GitHub's runners are ahead of common hosts. */
  onRunners?: string;
  /** Whether it refuses to run below a project's stated minimum, which then overrules a pinned version. */
  enforcesMinimum?: boolean;
  /** Shell patterns for the host's installations that are not on PATH. Each is a folder that has a `bin`. */
  installations?: string;
  /** A script that prints `NAME=value` lines, which keep the host's version manager from reading a repository's files. */
  pinHost?(version: string | undefined): string;
  /** The variables that an installation in this folder needs. */
  env?(prefix: string): Record<string, string>;
  /** Without it, only the host's is used. */
  conda?: CondaPackages;
  /** For one that only makes builds faster, the variables that put it to use. It is not missed if it cannot be had. */
  accelerates?: Record<string, string>;
  /** Whether it is a C library, which compilers must be able to find. */
  isLibrary?: boolean;
  /**
   * Whether its programs load C libraries. Beside a fetched library it is fetched too, since one process cannot have both
   * the host's OpenSSL and the library's newer one.
   */
  loadsLibraries?: boolean;
}

/** How conda-forge has a toolchain. */
export interface CondaPackages {
  /** The first has the toolchain's version. Only these packages' programs go on PATH, not their dependencies'. */
  packages: [string, ...string[]];
  /** Dependencies whose programs go on PATH too. A release that lacks one does without. */
  programsFrom?: string[];
  /** Leaves out dependencies that the toolchain's `needs` provide. */
  withoutDependencies?: boolean;
  /** Whether it builds extensions with a C compiler. */
  callsCompiler?: boolean;
  /** Runs in the installation's folder once it is fetched. `$AUTHORITIES` is the file of those that the host trusts. */
  finish?: string;
  /** The folder in the installation that `env` is given, if it is not the top one. */
  home?: string;
}

/** A version or a need that a file states. */
export type StatedVersion = Pick<WantedToolchain, 'name' | 'version'> & { line?: number | undefined };

/** Reads one kind of file as data. Its text has no byte-order mark, and only `\n` ends its lines. */
export interface VersionFile {
  /** Matches its path from a project's folder, or from a folder above that. */
  path: RegExp;
  /** Whether it asks for what it names, as a list of dependencies does. Otherwise it only gives versions. */
  asks?: boolean;
  read(text: string): StatedVersion[];
}

/** An ecosystem's toolchains, and the files that give their versions. An earlier file overrules a later one. */
export interface ToolchainSupport {
  provides: Toolchain[];
  versionFiles?: VersionFile[];
}

/** The number of the line that an offset is in. */
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** The first match of a pattern, whose first group is the version. `write` makes a range of that. */
export function stated(name: string, text: string, pattern: RegExp, write = (found: string) => found): StatedVersion[] {
  const match = pattern.exec(text);
  return match?.[1] ? [{ name, version: write(match[1]), line: lineAt(text, match.index) }] : [];
}

export const atLeast = (version: string): string => `>=${version}`;

/** A file that holds a version and nothing else but comments. */
export function plainVersionFile(name: string, path: RegExp): VersionFile {
  return { path, read: (text) => stated(name, text, /^[ \t]*([^\s#][^\n#]*)/m, (found) => found.trim()) };
}

/** A list of dependencies, some of which build against a C library. Each pattern is tried on lines without comments. */
export function libraryNeeds(path: RegExp, libraries: Record<string, RegExp>): VersionFile {
  const read = (text: string) => {
    const lines = text.split('\n').map((line) => line.split('#', 1)[0] ?? '');
    return Object.entries(libraries).flatMap(([name, pattern]) => {
      const line = lines.findIndex((one) => pattern.test(one)) + 1;
      return line > 0 ? [{ name, line }] : [];
    });
  };
  return { path, asks: true, read };
}

/** For `pinHost`, with a version manager of rbenv's family. */
export const pinDefault = (manager: string) => () =>
  `version=$(${manager} version-name) && echo "${manager.toUpperCase()}_VERSION=$version"`;
