import { collect } from '../ecosystems/index.ts';
import type { LockfileFormat, ManifestFormat, Requirement } from '../ecosystems/shared/manifests.ts';
import { plainRequest, type VersionRequest } from '../ecosystems/shared/versions.ts';
import { fileName } from '../text/lines.ts';

const MANIFESTS = collect(({ dependencies }) => dependencies?.manifests);
const LOCKFILES = collect(({ dependencies }) => dependencies?.lockfiles);

export const manifestFormat = (path: string): ManifestFormat | undefined =>
  MANIFESTS.find(({ file }) => file.test(path));

export const lockfileFormat = (path: string): LockfileFormat | undefined =>
  LOCKFILES.find(({ file }) => file.test(fileName(path)));

/** Whether a file asks for dependencies. */
export const isManifest = (path: string): boolean => manifestFormat(path) !== undefined;

/** What a manifest asks for; nothing for any other file. */
export const readRequirements = (path: string, text: string): Requirement[] =>
  manifestFormat(path)?.read(text, path) ?? [];

/** Reads a spec that `readRequirements` gave for the manifest at `path`. */
export const parseRequest = (path: string, spec: string): VersionRequest =>
  (manifestFormat(path)?.request ?? plainRequest)(spec);

/** Whether a lockfile resolves this manifest: one of its own kind, in its folder or below. */
export function resolvesManifest(lockfile: string, manifest: string): boolean {
  const isOwnKind = lockfileFormat(lockfile)?.manifests.includes(fileName(manifest)) ?? false;
  return isOwnKind && manifest.startsWith(lockfile.slice(0, -fileName(lockfile).length));
}
