import { parseAllDocuments } from 'yaml';
import { entriesAt, isTable, parseDocument, valueAt } from '../text/document.ts';
import { fileName } from '../text/lines.ts';

/** A package as a lockfile resolves it. */
export interface LockedPackage {
  name: string;
  version: string;
  /** Whether it is something other than a registry's release of that name and version. */
  elsewhere: boolean;
  /** The manifest entries that it answers, where the lockfile records them. */
  specs?: string[];
}

type Reader = (text: string) => LockedPackage[];

const textAt = (value: unknown, ...keys: string[]) => String(valueAt(value, keys) ?? '');
const tablesAt = (document: unknown, key: string) => [valueAt(document, [key])].flat().filter(isTable);
const hasAny = (value: unknown, keys: string[]) => isTable(value) && keys.some((key) => key in value);

/**
 * Whether an address can be an npm registry's for this release. Registries lay their files out as they like, so it has
 * only to name the package, and no other version. A lockfile may also leave the address out.
 */
function isRelease(address: string, name: string, version: string): boolean {
  if (address === '') return true;
  const path = address.replace(/[#?].*/, '');
  const isTarball = /^https?:/.test(path) && !/\.git$|\/tar\.gz\//.test(path) && path.includes(fileName(name));
  const isVersioned = /-\d+\.\d+\.\d+[^/]*\.tgz$/.test(path);
  return isTarball && (!isVersioned || path.endsWith(`${fileName(name)}-${version}.tgz`));
}

const npm: Reader = (text) => {
  const document = parseDocument('lock.json', text);
  const installed = entriesAt(document, 'packages').flatMap(([path, entry]): [string, unknown][] => {
    const [, name, nested] = path.split(/(?:^|\/)node_modules\//);
    return name && !nested ? [[name, entry]] : [];
  });
  return (installed.length > 0 ? installed : entriesAt(document, 'dependencies')).map(([name, entry]) => {
    const version = textAt(entry, 'version');
    const isAlias = ![name, ''].includes(textAt(entry, 'name')) || !/^\d/.test(version);
    return { name, version, elsewhere: isAlias || !isRelease(textAt(entry, 'resolved'), name, version) };
  });
};

/** pnpm may put a document about its own version first. One that cannot be read locks nothing. */
function readYaml(text: string): unknown {
  try {
    return parseAllDocuments(text, { uniqueKeys: false, logLevel: 'error' }).at(-1)?.toJS();
  } catch {
    return undefined;
  }
}

const pnpm: Reader = (text) => {
  const document: unknown = readYaml(text);
  return [document, ...entriesAt(document, 'importers').map(([, importer]) => importer)]
    .flatMap((owner) =>
      ['dependencies', 'devDependencies', 'optionalDependencies'].flatMap((key) => entriesAt(owner, key)),
    )
    .map(([name, entry]) => {
      const version = (isTable(entry) ? textAt(entry, 'version') : String(entry)).replace(/[(_].*/, '');
      const tarball = textAt(document, 'packages', `${name}@${version}`, 'resolution', 'tarball');
      return { name, version, elsewhere: !/^\d[^@/]*$/.test(version) || !isRelease(tarball, name, version) };
    });
};

const yarn: Reader = (text) =>
  text.split(/\n(?=\S)/).flatMap((block) => {
    const name = /^"?(@?[^@\s"]+)@/.exec(block)?.[1];
    if (!name) return [];
    const field = (key: string) => new RegExp(`^  ${key}:? "?([^"\\s]+)`, 'm').exec(block)?.[1] ?? '';
    const version = field('version');
    const descriptors = (block.split('\n', 1)[0] ?? '').replace(/"|:\s*$/g, '').split(', ');
    const isAlias = !['', `${name}@npm:${version}`].includes(field('resolution').replace(/::.*/, ''));
    return {
      name,
      version,
      elsewhere: isAlias || !isRelease(field('resolved'), name, version),
      specs: descriptors.map((descriptor) => descriptor.slice(name.length + 1).replace(/^npm:/, '')),
    };
  });

const bun: Reader = (text) =>
  [...text.matchAll(/"((?:@[^"/]+\/)?[^"/]+)": \["(@?[^"@]+)@([^"]+)"(?:, "([^"]*)")?/g)].map(
    ([, name = '', real, version = '', address = '']) => ({
      name,
      version,
      elsewhere: real !== name || !/^\d/.test(version) || !isRelease(address, name, version),
    }),
  );

const cargo: Reader = (text) => {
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

const PYTHON_SOURCES = ['git', 'vcs', 'url', 'path', 'file', 'directory', 'archive'];

/** The lockfiles of uv, Poetry and PDM, and `pylock.toml`. */
const python: Reader = (text) => {
  const document = parseDocument('lock.toml', text);
  return [...tablesAt(document, 'package'), ...tablesAt(document, 'packages')].map((entry) => {
    const isIndex = !entry.source || hasAny(entry.source, ['registry']) || textAt(entry, 'source', 'type') === 'legacy';
    return {
      name: textAt(entry, 'name'),
      version: textAt(entry, 'version'),
      elsewhere: !isIndex || hasAny(entry, PYTHON_SOURCES),
    };
  });
};

const pipenv: Reader = (text) =>
  entriesAt(parseDocument('lock.json', text))
    .flatMap(([group, packages]) => (group === '_meta' ? [] : entriesAt(packages)))
    .map(([name, entry]) => ({
      name,
      version: textAt(entry, 'version').replace(/^=+/, ''),
      elsewhere: hasAny(entry, PYTHON_SOURCES),
    }));

const bundler: Reader = (text) =>
  text.split(/\n(?=\S)/).flatMap((section) =>
    [...section.matchAll(/^ {4}(\S+) \(([^)-]+)/gm)].map(([, name = '', version = '']) => ({
      name,
      version,
      elsewhere: !section.startsWith('GEM'),
    })),
  );

const gradle: Reader = (text) =>
  [...text.matchAll(/^([\w.-]+:[\w.-]+):([^=\s]+)=/gm)].map(([, name = '', version = '']) => ({
    name,
    version,
    elsewhere: false,
  }));

/** Go and Maven are absent because their manifests hold exact versions. */
const FORMATS: { lockfile: RegExp; manifest: string; read: Reader }[] = [
  { lockfile: /^(package-lock|npm-shrinkwrap)\.json$/, manifest: 'package.json', read: npm },
  { lockfile: /^pnpm-lock\.yaml$/, manifest: 'package.json', read: pnpm },
  { lockfile: /^yarn\.lock$/, manifest: 'package.json', read: yarn },
  { lockfile: /^bun\.lock$/, manifest: 'package.json', read: bun },
  { lockfile: /^Cargo\.lock$/, manifest: 'Cargo.toml', read: cargo },
  { lockfile: /^((uv|poetry|pdm)\.lock|pylock\.toml)$/, manifest: 'pyproject.toml', read: python },
  { lockfile: /^Pipfile\.lock$/, manifest: 'Pipfile', read: pipenv },
  { lockfile: /^Gemfile\.lock$/, manifest: 'Gemfile', read: bundler },
  { lockfile: /^gradle\.lockfile$/, manifest: 'build.gradle', read: gradle },
];

const findFormat = (path: string) => FORMATS.find(({ lockfile }) => lockfile.test(fileName(path)));

/** The packages that a lockfile resolves, without those that it marks as needed only by other packages. */
export const lockedPackages = (path: string, text: string): LockedPackage[] => findFormat(path)?.read(text) ?? [];

/** The file name of the manifests that a lockfile resolves, if its format is known. */
export const manifestName = (lockfile: string): string | undefined => findFormat(lockfile)?.manifest;

/** Whether a lockfile resolves this manifest: one of its own kind, in its folder or below. */
export function resolvesManifest(lockfile: string, manifest: string): boolean {
  const name = fileName(manifest)
    .replace(/\.kts$/, '')
    .replace('pnpm-workspace.yaml', 'package.json');
  return name === manifestName(lockfile) && manifest.startsWith(lockfile.slice(0, -fileName(lockfile).length));
}
