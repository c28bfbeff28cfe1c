import { canonical, entriesAt, isTable, parseDocument, valueAt } from '../text/document.ts';
import { fileName, numberedLines } from '../text/lines.ts';

/** A dependency's name, and what the manifest says of its version and source. */
export type Requirement = [name: string, spec: string];

type Reader = (text: string, path: string) => Requirement[];

const tableAt = (document: unknown, ...keys: string[]) =>
  entriesAt(document, ...keys).map(([name, spec]): Requirement => [name, canonical(spec)]);

const matches = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, name = '', spec = '']): Requirement => [name, spec.trim()]);

const npm: Reader = (text, path) => {
  const document = parseDocument(path, text);
  return [
    ...['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'].map((key) => [key]),
    ...[['overrides'], ['resolutions'], ['pnpm', 'overrides'], ['pnpm', 'patchedDependencies'], ['catalog']],
    ...[['patchedDependencies'], ['pnpm', 'packageExtensions'], ['workspaces', 'catalog']],
  ].flatMap((keys) => tableAt(document, ...keys));
};

/** The one spelling of all those that Python takes for the same package. */
export const pythonName = (name: string) => name.toLowerCase().replace(/[_.]/g, '-');

/** A PEP 508 requirement, or an option of a requirements file such as `--index-url`. */
function pythonRequirement(text: string): Requirement {
  const name = /^(--?[a-z-]+|[\w.-]+)/i.exec(text)?.[0] ?? '';
  const normal = name.startsWith('-') ? name : pythonName(name);
  return [normal || text, text.slice(name.length).replace(/\s/g, '')];
}

const pythonList = (value: unknown) =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string').map(pythonRequirement) : [];

const requirementsFile: Reader = (text) =>
  numberedLines(text)
    .map((line) => line.text.replace(/(^|\s)(#|--hash[= ]).*|\\$/, '').trim())
    .filter(Boolean)
    .map(pythonRequirement);

const pyproject: Reader = (text, path) => {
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
    ...tables.flatMap((keys) => tableAt(document, ...keys.split('.'))),
    ...entriesAt(document, 'tool', 'poetry', 'group').flatMap(([, group]) => tableAt(group, 'dependencies')),
    ...indexes.flatMap((keys): Requirement[] => {
      const index = valueAt(document, keys.split('.'));
      return index === undefined ? [] : [[keys, canonical(index)]];
    }),
  ];
};

const setupPy: Reader = (text) =>
  [...text.matchAll(/_requires?["']?\s{0,9}[=:]\s{0,9}(\{[^{}]*\}|\[(?:[^[\]]|\[[^[\]]*\]){0,9999}\])/g)]
    .flatMap(([, list = '']) => [...list.matchAll(/(["'])([^\n]*?)\1(:?)/g)])
    .flatMap(([, , requirement = '', isKey]) => (isKey ? [] : [pythonRequirement(requirement)]));

const setupCfg: Reader = (text) =>
  [
    ...text.matchAll(
      /^(?:\w+_requires?[ \t]*=|\[options\.extras_require\])(.*(?:\r?\n(?![[\r\n]|\w+_require)(?:[ \t].*|[\w-]+ ?=\r?$))*)/gm,
    ),
  ].flatMap(([, list = '']) => requirementsFile(list.replace(/^[\w-]+ ?=\r?$/gm, ''), ''));

const cargo: Reader = (text, path) => {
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

const goMod: Reader = (text) =>
  matches(text.replace(/\/\/.*/g, ''), /^[ \t]*(?:(?:require|replace)[ \t]+)?(\S+)[ \t]+((?:v\d|=>).*)$/gm);

const maven: Reader = (text) => {
  const properties = new Map(matches(text, /<([\w.-]{1,99})>([^<]*)<\/\1>/g));
  const field = (block: string, tag: string) =>
    (new RegExp(`<${tag}>([^<]*)<`).exec(block)?.[1] ?? '')
      .trim()
      .replace(/\$\{([\w.-]{1,99})\}/g, (whole, name) => properties.get(name) ?? whole);
  return text
    .split(/<(?=(?:dependency|plugin|parent|extension|repository|pluginRepository)>)/)
    .slice(1)
    .map(
      (rest) =>
        rest.split(/<\/(?:dependency|plugin|parent|extension|\w*epository)>|<(?:configuration|exclusions)>/, 1)[0] ??
        '',
    )
    .map((block) =>
      /^\w*epository>/.test(block)
        ? [`repository ${field(block, 'id')}`, field(block, 'url')]
        : [`${field(block, 'groupId')}:${field(block, 'artifactId')}`.replace(/^:/, ''), field(block, 'version')],
    );
};

const gradle: Reader = (text) => [
  ...matches(text, /["']([a-z][\w.-]*:[a-z][\w.-]*)(?::([^"'\s]{1,99}))?["']/gi),
  ...matches(text, /\bid[ (]{1,2}["']([\w.-]+)["']\)? version ["']([^"'\s]{1,99})/g),
  ...matches(text, /\b(url)[ =(]{1,4}(?:uri\()?["']([^"'\s]{1,300})/g),
];

const versionCatalog: Reader = (text, path) => {
  const document = parseDocument(path, text);
  return ['versions', 'libraries', 'plugins'].flatMap((key) => tableAt(document, key));
};

const READERS: [RegExp, Reader][] = [
  [/^package\.json$/, npm],
  [/^pnpm-workspace\.yaml$/, (text) => matches(text, /^ +["']?([@\w][\w@/.>-]*)["']?: +(\S.*)$/gm)],
  [/^\.(npmrc|yarnrc(\.yml)?)$/, (text) => matches(text, /^ *((?:@[\w-]+:)?registry|npmRegistryServer)[ =:]+(.*)$/gm)],
  [/^(pyproject\.toml|Pipfile)$/, pyproject],
  [/^setup\.py$/, setupPy],
  [/^setup\.cfg$/, setupCfg],
  [/^Cargo\.toml$/, cargo],
  [/^go\.(mod|work)$/, goMod],
  [/^pom\.xml$/, maven],
  [/\.gradle(\.kts)?$/, gradle],
  [/\.versions\.toml$/, versionCatalog],
  [/^Gemfile$/, (text) => matches(text, /^[ \t]*gem ["']([\w.-]+)["'],?(.*)$/gm)],
];

function readerFor(path: string): Reader | undefined {
  if (/\.(txt|in)$/.test(path) && /(requirements|constraints)[^/]*(\/[^/]+)?$/.test(path)) return requirementsFile;
  return READERS.find(([name]) => name.test(fileName(path)))?.[1];
}

export const isManifest = (path: string): boolean => readerFor(path) !== undefined;

/** What a manifest asks for; nothing for any other file. */
export const readRequirements = (path: string, text: string): Requirement[] => readerFor(path)?.(text, path) ?? [];
