// Reads the toolchains that a tree's files and commands ask for. They are read as data, and nothing of them is run.
import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { collect } from '../../ecosystems/index.ts';
import { parsedTable, table } from '../../ecosystems/shared/host.ts';
import {
  lineAt,
  plainVersionFile,
  type StatedVersion,
  type VersionFile,
  type WantedToolchain,
} from '../../ecosystems/shared/toolchains.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { ASSIGNMENT, simpleCommands } from '../../syntax/shell.ts';
import type { Origin } from '../../text/origin.ts';
import { findToolchain, TOOLCHAINS } from '../toolchains/catalog.ts';
import { intersect, isOpen, mergeRequests } from '../toolchains/needs.ts';
import { devToolchains } from './dev-container.ts';

export const MAX_VERSION_FILE_LENGTH = 512 * 1024;

/** asdf's file: a tool on each line, and then its versions, of which the first is the default. */
function readToolVersions(text: string): StatedVersion[] {
  return text.split('\n').flatMap((line, index) => {
    const [name, version] = (line.split('#', 1)[0] ?? '').trim().split(/[ \t]+/, 2);
    return name && version && findToolchain(name)
      ? { name, version: version.replace(/^latest:/, ''), line: index + 1 }
      : [];
  });
}

/** The `[tools]` of mise's file. Its tasks, hooks, templates and other backends are never looked at. */
function readMise(text: string): StatedVersion[] {
  const start = Math.max(0, text.indexOf('[tools'));
  return Object.entries(table.parse(parsedTable(text, parseToml).tools)).flatMap(([key, value]) => {
    const name = key.replace(/^core:/, '');
    const [first] = [value].flat();
    const version = typeof first === 'object' ? table.parse(first).version : first;
    if (typeof version !== 'string' || !findToolchain(name)) return [];
    return {
      name,
      version: version.replace(/^prefix:/, ''),
      line: lineAt(text, Math.max(start, text.indexOf(key, start))),
    };
  });
}

const READERS: VersionFile[] = [
  { path: /^(\.?mise|\.config\/mise|(\.config\/|\.)?mise\/config)\.toml$/, read: readMise },
  { path: /^\.tool-versions$/, read: readToolVersions },
  ...collect(({ toolchains }) => toolchains?.versionFiles),
];

/** Matches the paths of version files, in any folder. */
export const VERSION_FILES = new RegExp(`(^|/)(${READERS.map(({ path }) => path.source.slice(1)).join('|')})`);

function read(tree: Tree, path: string, reader: VersionFile): WantedToolchain[] {
  const text = tree.text(path);
  if (text.length > MAX_VERSION_FILE_LENGTH) {
    const problem = `${path} is over the limit of ${MAX_VERSION_FILE_LENGTH / 1024} KB, so no toolchain was read from it. Name its versions under "toolchains:" in .github/agent.yml.`;
    return [{ name: path, from: { path }, problem }];
  }
  return reader.read(text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')).map(({ line, ...stated }) => ({
    ...stated,
    from: { path, ...(line && { line }) },
    ...(!reader.asks && { versionOnly: true }),
  }));
}

/**
 * What the version files in these folders and above them say, in order of precedence: pinned versions before open
 * ranges, and within each a nearer folder first. A dev container's version is the last of the pinned ones, and counts only if
 * the ranges allow it and no workflow runs the tests.
 */
export function readVersionFiles(tree: Tree, roots: string[], runsInCi = false): WantedToolchain[] {
  const links = new Set(tree.withMode('120000'));
  const candidates = tree.paths.filter((path) => VERSION_FILES.test(path) && !links.has(path));
  const requests = [...new Set(roots.flatMap(withParents))].flatMap((folder) => {
    const prefix = folder && `${folder}/`;
    const inside = candidates.filter((path) => path.startsWith(prefix));
    return READERS.flatMap((reader) =>
      inside.filter((path) => reader.path.test(path.slice(prefix.length))).flatMap((path) => read(tree, path, reader)),
    );
  });
  const isRange = ({ version = '' }: WantedToolchain) => isOpen(version);
  const ranges = requests.filter(isRange);
  const ofDevContainer = (runsInCi ? [] : devToolchains(tree)).filter((request) => isAllowed(request, ranges));
  return [...requests.filter((request) => !isRange(request)), ...ofDevContainer, ...ranges];
}

function isAllowed({ name, version }: WantedToolchain, ranges: WantedToolchain[]): boolean {
  const rangeOf = (requests: WantedToolchain[]) =>
    mergeRequests(requests).find(({ toolchain }) => toolchain === findToolchain(name))?.range ?? '*';
  return intersect(rangeOf([{ name, version }]), rangeOf([...ranges, { name }])) !== undefined;
}

function withParents(folder: string): string[] {
  const parts = folder.split('/').filter(Boolean);
  return [...parts.map((_, index) => parts.slice(0, parts.length - index).join('/')), ''];
}

/** What one file says of one toolchain, as for a set-up action that names the file. An unknown file holds just a version. */
export function readVersionFile(tree: Tree, name: string, path: string): WantedToolchain[] {
  const known = READERS.filter((reader) => reader.path.test(posix.basename(path)));
  const stated = (known.length > 0 ? known : [plainVersionFile(name, /$/)])
    .flatMap((reader) => read(tree, path, reader))
    .filter((request) => request.problem || findToolchain(request.name) === findToolchain(name));
  return [...stated, { name, from: { path } }];
}

/** The toolchains that stand for Debian's packages. Others are left to the host. */
export function systemPackages(names: string[], from?: Origin): WantedToolchain[] {
  const plain = names.map((name) => name.split(/[=:]/, 1)[0] ?? '');
  return TOOLCHAINS.filter(({ debian }) => plain.some((name) => debian?.test(name))).map(({ name }) => ({
    name,
    from,
  }));
}

/** The toolchains whose programs a script calls. */
export function programsIn(script: string, from?: Origin): WantedToolchain[] {
  const called = simpleCommands(script).map((words) =>
    words.find(({ text }) => !ASSIGNMENT.test(text) && !/^(sudo|env|time|exec)$/.test(text))?.text.replace(/^\.\//, ''),
  );
  return TOOLCHAINS.filter(({ programs }) => programs?.some((program) => called.includes(program))).map(({ name }) => ({
    name,
    from,
  }));
}
