import { ask, URLS, withSlash } from '../shared/host.ts';
import { withoutUrlSecrets } from '../shared/registries.ts';
import { readIndexVariables } from './registry.ts';

const SOURCE = /(?<=\bregistry = ")[^"]+/g;
/** A file's inline table, with its address. */
const FILE = /(?<=^ +|^sdist = )\{ url = "([^"]+)"[^}]*\}/gm;
/** The public index keeps a file under its BLAKE2 digest, and many mirrors keep that path. */
const DIGEST_PATH = /\/[\da-f]{2}\/[\da-f]{2}\/[\da-f]{60}\/[^/]+$/;
const ASK_PIP = 'from pip._internal.models.index import PyPI; print(PyPI.simple_url, PyPI.file_storage_domain)';

interface PythonIndexes {
  /** The server's indexes that the repository does not name, each ending in a slash. */
  mirrors: string[];
  /** The public index, and the host of its files. */
  standard: string;
  filesHost: string;
}

/** The host's mirrors and the public index. `read` gives the text of one of the repository's files. */
export async function readPythonIndexes(read: (path: string) => Promise<string>): Promise<PythonIndexes> {
  const [env, printed] = await Promise.all([readIndexVariables(), ask('python3', ['-c', ASK_PIP])]);
  const [standard = '', filesHost = ''] = printed.trim().split(' ');
  const urlsIn = (text: string) => (withoutUrlSecrets(text).match(URLS) ?? []).map(withSlash);
  const settings = `${await read('pyproject.toml')}\n${await read('uv.toml')}`.replace(
    /^\s*(#|publish-url|check-url).*/gm,
    '',
  );
  const named = [withSlash(standard), ...urlsIn(settings)];
  return { mirrors: urlsIn(Object.values(env).join(' ')).filter((url) => !named.includes(url)), standard, filesHost };
}

/**
 * uv writes the index in use into every entry. Each package gets back the index and files that it had `before`, and a
 * new one gets the public index, unless the lockfile already used the mirror.
 */
export function rewriteUvLock(text: string, before: string, { mirrors, standard, filesHost }: PythonIndexes): string {
  const isMirror = (url: string) => mirrors.includes(withSlash(url));
  const indexes = new Map(packages(before).map((entry) => [packageName(entry), ownIndex(entry)]));
  const used = new Set([...indexes.values()].flatMap((index) => (index ? withSlash(index) : [])));
  const files = new Map([...before.matchAll(FILE)].map(([file, url = '']) => [fileName(url), file]));
  const indexFor = (name: string, url: string) =>
    isMirror(url) ? (indexes.get(name) ?? (used.has(withSlash(url)) ? url : standard)) : url;

  const rewritten = packages(text).map((entry) => {
    const name = packageName(entry);
    // A dependency that is locked in several versions names its source too.
    const sourced = entry.replace(/^.*\bregistry = ".*/gm, (line) =>
      line.replace(SOURCE, (url) => indexFor(/\{ name = "([^"]+)"/.exec(line)?.[1] ?? name, url)),
    );
    const index = ownIndex(sourced);
    if (!index || index === ownIndex(entry)) return sourced;
    return sourced.replace(FILE, (file, url: string) => {
      const isPublic = withSlash(index) === withSlash(standard);
      return files.get(fileName(url)) ?? (isPublic ? file.replace(url, publicUrl(url, name, filesHost)) : file);
    });
  });
  return rewritten.join('');
}

const packages = (lock: string) => lock.split(/^(?=\[\[package\]\])/m);
const packageName = (entry: string) => /^name = "([^"]+)"/m.exec(entry)?.[1] ?? '';
const ownIndex = (entry: string) => /^source = \{ registry = "([^"]+)"/m.exec(entry)?.[1];
const fileName = (url: string) => url.slice(url.lastIndexOf('/') + 1);

/** Without the digest, the index's documented address by Python tag and name redirects to the file. */
function publicUrl(url: string, name: string, filesHost: string): string {
  const file = fileName(url);
  const tag = file.endsWith('.whl') ? file.split('-').at(-3) : 'source';
  return `https://${filesHost}/packages${DIGEST_PATH.exec(url)?.[0] ?? `/${tag}/${name[0]}/${name}/${file}`}`;
}
