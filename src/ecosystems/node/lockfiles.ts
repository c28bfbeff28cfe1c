import { parseAllDocuments } from 'yaml';
import { entriesAt, isTable, parseDocument } from '../../text/document.ts';
import { fileName } from '../../text/lines.ts';
import { type LockfileFormat, type LockfileReader, textAt } from '../shared/manifests.ts';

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

const npm: LockfileReader = (text) => {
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

const pnpm: LockfileReader = (text) => {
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

const yarn: LockfileReader = (text) =>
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

const bun: LockfileReader = (text) =>
  [...text.matchAll(/"((?:@[^"/]+\/)?[^"/]+)": \["(@?[^"@]+)@([^"]+)"(?:, "([^"]*)")?/g)].map(
    ([, name = '', real, version = '', address = '']) => ({
      name,
      version,
      elsewhere: real !== name || !/^\d/.test(version) || !isRelease(address, name, version),
    }),
  );

const manifests: LockfileFormat['manifests'] = ['package.json', 'pnpm-workspace.yaml'];

export const lockfiles: LockfileFormat[] = [
  { file: /^(package-lock|npm-shrinkwrap)\.json$/, manifests, read: npm },
  { file: /^pnpm-lock\.yaml$/, manifests, read: pnpm },
  { file: /^yarn\.lock$/, manifests, read: yarn },
  { file: /^bun\.lock$/, manifests, read: bun },
];
