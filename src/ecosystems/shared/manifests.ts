import { canonical, entriesAt, isTable, valueAt } from '../../text/document.ts';
import type { VersionRequest } from './versions.ts';

/** A dependency's name, and what the manifest says of its version and source. */
export type Requirement = [name: string, spec: string];

/** The name of a requirement that is a variable: it holds the version of packages that other files name. */
export const variableName = (name: string) => `$${name}`;

export type ManifestReader = (text: string, path: string) => Requirement[];

/** A kind of file that asks for dependencies. */
export interface ManifestFormat {
  /** Matches its paths. */
  file: RegExp;
  read: ManifestReader;
  /** Reads a spec that `read` gave. The default is `plainRequest`. */
  request?(spec: string): VersionRequest;
  /** Whether names that differ only in case, `.`, `_` and `-` are one package. */
  looseNames?: boolean;
  /** Whether a version such as `1.2` means all that are compatible with it, and not just those that begin with it. */
  shortIsCompatible?: boolean;
  /** Its text without the entries that the package manager adds for other packages' needs, except those in `approved`. */
  withoutIndirect?(text: string, approved: string[]): string;
}

/** A package as a lockfile resolves it. */
export interface LockedPackage {
  name: string;
  version: string;
  /** Whether it is something other than a registry's release of that name and version. */
  elsewhere: boolean;
  /** The manifest entries that it answers, where the lockfile records them. */
  specs?: string[];
}

export type LockfileReader = (text: string) => LockedPackage[];

/** A kind of lockfile whose versions may differ from those in its manifests. */
export interface LockfileFormat {
  /** Matches its name. */
  file: RegExp;
  /** The names of the manifests that it resolves, the usual one first. */
  manifests: [string, ...string[]];
  /** Its packages, without those that it marks as needed only by other packages. */
  read: LockfileReader;
}

/** The one spelling of all the names that differ only in case, `.`, `_` and `-`. */
export const looseName = (name: string) => name.toLowerCase().replace(/[_.]/g, '-');

/** The entries of a table of names and specs. */
export const requirementsAt = (document: unknown, ...keys: string[]) =>
  entriesAt(document, ...keys).map(([name, spec]): Requirement => [name, canonical(spec)]);

/** The matches of a pattern whose two groups are a name and a spec. */
export const requirementsMatching = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, name = '', spec = '']): Requirement => [name, spec.trim()]);

/** A value in a parsed document as text; empty if it is absent. */
export const textAt = (value: unknown, ...keys: string[]) => String(valueAt(value, keys) ?? '');

/** The tables in a parsed document's list. */
export const tablesAt = (document: unknown, key: string) => [valueAt(document, [key])].flat().filter(isTable);
