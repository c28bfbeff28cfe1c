import { canonical, entriesAt, isTable, parseDocument, valueAt } from '../../text/document.ts';
import type { Dependencies } from '../api.ts';
import {
  type LockfileReader,
  type ManifestReader,
  type Requirement,
  requirementsAt,
  requirementsMatching,
  textAt,
  variableName,
} from '../shared/manifests.ts';
import { toRange, type VersionRequest } from '../shared/versions.ts';

/** The variables that hold a version and that this file does not use, so that another module's dependencies may. */
function sharedVersions(variables: Requirement[], text: string): Requirement[] {
  const used = new Set(text.match(/(?<=\$\{?)[\w.-]+/g));
  return variables
    .filter(([name, value]) => /.version$/i.test(name) && /^\d/.test(value) && !used.has(name))
    .filter(([name]) => !/^(java|jdk|jvm|project|app|\w+Sdk)[._-]?version$/i.test(name))
    .map(([name, value]) => [variableName(name), value]);
}

const maven: ManifestReader = (text) => {
  const properties = new Map(requirementsMatching(text, /<([\w.-]{1,99})>([^<]*)<\/\1>/g));
  const field = (block: string, tag: string) =>
    (new RegExp(`<${tag}>([^<]*)<`).exec(block)?.[1] ?? '')
      .trim()
      .replace(/\$\{([\w.-]{1,99})\}/g, (whole, name) => properties.get(name) ?? whole);
  const declared = text
    .split(/<(?=(?:dependency|plugin|parent|extension|repository|pluginRepository)>)/)
    .slice(1)
    .map(
      (rest) =>
        rest.split(/<\/(?:dependency|plugin|parent|extension|\w*epository)>|<(?:configuration|exclusions)>/, 1)[0] ??
        '',
    )
    .map(
      (block): Requirement =>
        /^\w*epository>/.test(block)
          ? [`repository ${field(block, 'id')}`, field(block, 'url')]
          : [`${field(block, 'groupId')}:${field(block, 'artifactId')}`.replace(/^:/, ''), field(block, 'version')],
    );
  return [
    ...declared,
    ...sharedVersions(
      [...properties].filter(([name]) => name !== 'modelVersion'),
      text,
    ),
  ];
};

const GRADLE_VARIABLE = /(?<![\w-])(\w{1,99})(?:"\])? ?= ?["']([\w.+-]{1,99})["']/g;
const MAP_NOTATION =
  /\bgroup ?[:=] ?["']([\w.-]{1,200})["'],\s{0,99}name ?[:=] ?["']([\w.-]{1,200})["'](?:,\s{0,99}version ?[:=] ?(?:["']([^"'\s]{1,99})|(\w+)))?/g;

const gradle: ManifestReader = (text) => {
  const variables = requirementsMatching(text, GRADLE_VARIABLE);
  const values = new Map(variables);
  const declared: Requirement[] = [
    ...requirementsMatching(text, /["']([a-z][\w.-]*:[a-z][\w.-]*)(?::([^"'\s]{1,99}))?["']/gi),
    ...[...text.matchAll(MAP_NOTATION)].map(
      ([, group, name, version, variable]): Requirement => [
        `${group}:${name}`,
        version ?? (variable ? `$${variable}` : ''),
      ],
    ),
    ...requirementsMatching(text, /\bid[ (]{1,2}["']([\w.-]+)["']\)? version ["']([^"'\s]{1,99})/g),
    ...requirementsMatching(text, /\b(url)[ =(]{1,4}(?:uri\()?["']([^"'\s]{1,300})/g),
  ];
  const resolve = (spec: string) =>
    spec.replace(/\$\{(?:\w+\.)*(\w+)\}|\$(\w+)/g, (whole, braced, bare) => values.get(braced ?? bare) ?? whole);
  return [
    ...declared.map(([name, spec]): Requirement => [name, resolve(spec)]),
    ...sharedVersions(variables, declared.map(([, spec]) => spec).join(' ')),
  ];
};

const gradleProperties: ManifestReader = (text) =>
  sharedVersions(requirementsMatching(text, /^([\w.-]+)[ \t]*[=:](.*)$/gm), '');

/** An entry's `version.ref` is replaced by the version that it names. Versions that no entry names are for build scripts. */
const versionCatalog: ManifestReader = (text, path) => {
  const document = parseDocument(path, text);
  const entries = ['libraries', 'plugins'].flatMap((key) => entriesAt(document, key));
  const used = new Set(entries.map(([, entry]) => textAt(entry, 'version', 'ref')));
  return [
    ...entries.map(([name, entry]): Requirement => {
      const version = valueAt(document, ['versions', textAt(entry, 'version', 'ref')]);
      return [name, canonical(version && isTable(entry) ? { ...entry, version } : entry)];
    }),
    ...requirementsAt(document, 'versions').flatMap(([name, version]): Requirement[] =>
      used.has(name) ? [] : [[variableName(name), version]],
    ),
  ];
};

/** A name in Gradle's catalog is only an alias, so the module that it stands for is its source. */
function catalogRequest(spec: string): VersionRequest {
  if (!spec.startsWith('{')) {
    const parts = spec.split(':');
    const range = /^\d/.test(parts.at(-1) ?? '') ? toRange(parts.pop() ?? '', 'exact') : undefined;
    const module = parts.join(':');
    return { range, sources: module ? [module] : [], packageName: module || undefined };
  }
  const {
    group,
    name,
    id,
    module = id ?? (group && `${group}:${name}`),
    version,
  } = parseDocument('spec.json', spec) ?? {};
  return {
    range: typeof version === 'string' ? toRange(version, 'exact') : undefined,
    inherited: isTable(version) && 'ref' in version,
    sources: module ? [String(module)] : [],
    packageName: module ? String(module) : undefined,
  };
}

const gradleLockfile: LockfileReader = (text) =>
  [...text.matchAll(/^([\w.-]+:[\w.-]+):([^=\s]+)=/gm)].map(([, name = '', version = '']) => ({
    name,
    version,
    elsewhere: false,
  }));

export const dependencies: Dependencies = {
  manifests: [
    { file: /(^|\/)pom\.xml$/, read: maven },
    { file: /\.gradle(\.kts)?$/, read: gradle },
    { file: /(^|\/)gradle\.properties$/, read: gradleProperties },
    { file: /\.versions\.toml$/, read: versionCatalog, request: catalogRequest },
  ],
  lockfiles: [{ file: /^gradle\.lockfile$/, manifests: ['build.gradle', 'build.gradle.kts'], read: gradleLockfile }],
};
