import { canonical, entriesAt, isTable, parseDocument, valueAt } from '../../text/document.ts';
import { numberedLines } from '../../text/lines.ts';
import type { Dependencies } from '../api.ts';
import {
  type LockfileReader,
  looseName,
  type ManifestReader,
  type Requirement,
  requirementsAt,
  tablesAt,
  textAt,
} from '../shared/manifests.ts';
import { onlineStep } from '../shared/project.ts';
import { plainRequest, toRange, type VersionRequest } from '../shared/versions.ts';
import { readPythonIndexes, rewriteUvLock } from './portable-lockfile.ts';

/** A PEP 508 requirement, or an option of a requirements file such as `--index-url`. */
function pythonRequirement(text: string): Requirement {
  const name = /^(--?[a-z-]+|[\w.-]+)/i.exec(text)?.[0] ?? '';
  const normal = name.startsWith('-') ? name : looseName(name);
  return [normal || text, text.slice(name.length).replace(/\s/g, '')];
}

const pythonList = (value: unknown) =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string').map(pythonRequirement) : [];

const requirementsFile: ManifestReader = (text) =>
  numberedLines(text)
    .map((line) => line.text.replace(/(^|\s)(#|--hash[= ]).*|\\$/, '').trim())
    .filter(Boolean)
    .map(pythonRequirement);

const pyproject: ManifestReader = (text, path) => {
  const document = parseDocument(path, text);
  const lists = [
    'project.dependencies',
    'build-system.requires',
    'tool.uv.dev-dependencies',
    'tool.uv.override-dependencies',
  ];
  const groups = ['project.optional-dependencies', 'dependency-groups', 'tool.pdm.dev-dependencies'];
  const tables = [
    'tool.poetry.dependencies',
    'tool.poetry.dev-dependencies',
    'tool.uv.sources',
    'packages',
    'dev-packages',
  ];
  const indexes = ['tool.uv.index', 'tool.poetry.source', 'source'];
  return [
    ...lists.flatMap((keys) => pythonList(valueAt(document, keys.split('.')))),
    ...groups.flatMap((keys) => entriesAt(document, ...keys.split('.'))).flatMap(([, list]) => pythonList(list)),
    ...tables.flatMap((keys) => requirementsAt(document, ...keys.split('.'))),
    ...entriesAt(document, 'tool', 'poetry', 'group').flatMap(([, group]) => requirementsAt(group, 'dependencies')),
    ...indexes.flatMap((keys): Requirement[] => {
      const index = valueAt(document, keys.split('.'));
      return index === undefined ? [] : [[keys, canonical(index)]];
    }),
  ];
};

const setupPy: ManifestReader = (text) =>
  [...text.matchAll(/_requires?["']?\s{0,9}[=:]\s{0,9}(\{[^{}]*\}|\[(?:[^[\]]|\[[^[\]]*\]){0,9999}\])/g)]
    .flatMap(([, list = '']) => [...list.matchAll(/(["'])([^\n]*?)\1(:?)/g)])
    .flatMap(([, , requirement = '', isKey]) => (isKey ? [] : [pythonRequirement(requirement)]));

const setupCfg: ManifestReader = (text) =>
  [
    ...text.matchAll(
      /^(?:\w+_requires?[ \t]*=|\[options\.extras_require\])(.*(?:\r?\n(?![[\r\n]|\w+_require)(?:[ \t].*|[\w-]+ ?=\r?$))*)/gm,
    ),
  ].flatMap(([, list = '']) => requirementsFile(list.replace(/^[\w-]+ ?=\r?$/gm, ''), ''));

const SOURCE_KEYS = ['git', 'rev', 'ref', 'tag', 'branch', 'path', 'file', 'url', 'source', 'index', 'subdirectory'];

function request(spec: string): VersionRequest {
  // Extras and markers say nothing of the version.
  if (!spec.startsWith('{')) return plainRequest(spec.replace(/^\[[a-z][\w,.-]*\]/i, '').replace(/;[^/]*$/, ''));
  // Poetry, Pipenv and uv may write an entry as a table.
  const table = parseDocument('spec.json', spec) ?? {};
  return {
    range: typeof table.version === 'string' ? toRange(table.version, 'exact') : undefined,
    sources: SOURCE_KEYS.flatMap((key) => (key in table ? String(table[key]) : [])),
  };
}

const hasAny = (value: unknown, keys: string[]) => isTable(value) && keys.some((key) => key in value);

const LOCKED_SOURCES = ['git', 'vcs', 'url', 'path', 'file', 'directory', 'archive'];

/** The lockfiles of uv, Poetry and PDM, and `pylock.toml`. */
const tomlLockfile: LockfileReader = (text) => {
  const document = parseDocument('lock.toml', text);
  return [...tablesAt(document, 'package'), ...tablesAt(document, 'packages')].map((entry) => {
    const isIndex = !entry.source || hasAny(entry.source, ['registry']) || textAt(entry, 'source', 'type') === 'legacy';
    return {
      name: textAt(entry, 'name'),
      version: textAt(entry, 'version'),
      elsewhere: !isIndex || hasAny(entry, LOCKED_SOURCES),
    };
  });
};

const pipenv: LockfileReader = (text) =>
  entriesAt(parseDocument('lock.json', text))
    .flatMap(([group, packages]) => (group === '_meta' ? [] : entriesAt(packages)))
    .map(([name, entry]) => ({
      name,
      version: textAt(entry, 'version').replace(/^=+/, ''),
      elsewhere: hasAny(entry, LOCKED_SOURCES),
    }));

const RELOCK_COMMANDS = { 'uv.lock': 'uv lock', 'poetry.lock': 'poetry lock --no-interaction' };

export const dependencies: Dependencies = {
  manifests: [
    { file: /(requirements|constraints)[^/]*(\/[^/]*)?\.(txt|in)$/, read: requirementsFile },
    { file: /(^|\/)(pyproject\.toml|Pipfile)$/, read: pyproject },
    { file: /(^|\/)setup\.py$/, read: setupPy },
    { file: /(^|\/)setup\.cfg$/, read: setupCfg },
  ].map((format) => ({ ...format, request, looseNames: true })),
  lockfiles: [
    { file: /^((uv|poetry|pdm)\.lock|pylock\.toml)$/, manifests: ['pyproject.toml'], read: tomlLockfile },
    { file: /^Pipfile\.lock$/, manifests: ['Pipfile'], read: pipenv },
  ],
  relock: {
    lockfiles: Object.keys(RELOCK_COMMANDS),
    steps: (tree) =>
      Object.entries(RELOCK_COMMANDS).flatMap(([file, command]) => (tree.has(file) ? onlineStep(command) : [])),
    withoutMirrors: async ({ name, text, before }, read) =>
      name === 'uv.lock' ? rewriteUvLock(text, before, await readPythonIndexes(read)) : undefined,
  },
};
