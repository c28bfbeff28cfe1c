import { canonical, entriesAt, isTable, parseDocument, valueAt } from '../../text/document.ts';
import type { Dependencies } from '../api.ts';
import { type LockfileReader, type ManifestReader, tablesAt, textAt } from '../shared/manifests.ts';
import { onlineStep } from '../shared/project.ts';
import { toRange, type VersionRequest } from '../shared/versions.ts';

const manifest: ManifestReader = (text, path) => {
  const document = parseDocument(path, text);
  const owners = [
    document,
    valueAt(document, ['workspace']),
    ...entriesAt(document, 'target').map(([, table]) => table),
  ];
  const kinds = ['dependencies', 'dev-dependencies', 'build-dependencies', 'replace'];
  const declared = [
    ...owners.flatMap((owner) => kinds.flatMap((kind) => entriesAt(owner, kind))),
    ...entriesAt(document, 'patch').flatMap(([, patches]) => entriesAt(patches)),
  ];
  return declared.map(([name, spec]) => {
    if (!isTable(spec)) return [name, canonical(spec)];
    const origin = ['version', 'package', 'registry', 'git', 'rev', 'tag', 'branch', 'path'].map((key) => spec[key]);
    return [name, origin.filter((part) => typeof part === 'string').join(' ')];
  });
};

/** Of Cargo's tables only the values are kept, so a source is any word that is no part of a version. */
function request(spec: string): VersionRequest {
  const words = spec.split(' ').filter(Boolean);
  const first = words.findIndex((word) => !/^[\d^~=<>*]/.test(word));
  const version = words.slice(0, first).join(' ');
  if (first >= 0) return { range: version ? toRange(version, 'compatible') : undefined, sources: words.slice(first) };
  return spec ? { range: toRange(spec, 'compatible'), sources: [] } : { inherited: true, sources: [] };
}

const lockfile: LockfileReader = (text) => {
  const crates = tablesAt(parseDocument('lock.toml', text), 'package');
  // A crate is listed by name alone, or with its version if there are several.
  const direct = new Set(
    crates
      .flatMap(({ source, dependencies }) => (source ? [] : [dependencies].flat()))
      .map((entry) => String(entry).replace(/ \(.*/, '')),
  );
  return crates
    .map((crate) => ({
      name: textAt(crate, 'name'),
      version: textAt(crate, 'version'),
      elsewhere: !/^(registry|sparse)\+/.test(textAt(crate, 'source')),
    }))
    .filter(({ name, version }) => direct.has(name) || direct.has(`${name} ${version}`));
};

export const dependencies: Dependencies = {
  manifests: [{ file: /(^|\/)Cargo\.toml$/, read: manifest, request, shortIsCompatible: true }],
  lockfiles: [{ file: /^Cargo\.lock$/, manifests: ['Cargo.toml'], read: lockfile }],
  relock: { lockfiles: ['Cargo.lock'], steps: (tree) => (tree.has('Cargo.lock') ? [onlineStep('cargo fetch')] : []) },
};
