import { isTable, parseDocument } from '../../text/document.ts';
import type { Dependencies } from '../api.ts';
import { type LockfileReader, type ManifestReader, requirementsAt, requirementsMatching } from '../shared/manifests.ts';
import { toRange, type VersionRequest } from '../shared/versions.ts';

const maven: ManifestReader = (text) => {
  const properties = new Map(requirementsMatching(text, /<([\w.-]{1,99})>([^<]*)<\/\1>/g));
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

const gradle: ManifestReader = (text) => [
  ...requirementsMatching(text, /["']([a-z][\w.-]*:[a-z][\w.-]*)(?::([^"'\s]{1,99}))?["']/gi),
  ...requirementsMatching(text, /\bid[ (]{1,2}["']([\w.-]+)["']\)? version ["']([^"'\s]{1,99})/g),
  ...requirementsMatching(text, /\b(url)[ =(]{1,4}(?:uri\()?["']([^"'\s]{1,300})/g),
];

const versionCatalog: ManifestReader = (text, path) => {
  const document = parseDocument(path, text);
  return ['versions', 'libraries', 'plugins'].flatMap((key) => requirementsAt(document, key));
};

/** A name in Gradle's catalog is only an alias, so the module that it stands for is its source. */
function catalogRequest(spec: string): VersionRequest {
  if (!spec.startsWith('{')) {
    const parts = spec.split(':');
    const range = /^\d/.test(parts.at(-1) ?? '') ? toRange(parts.pop() ?? '', 'exact') : undefined;
    return { range, sources: parts.length > 0 ? [parts.join(':')] : [] };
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
    { file: /\.versions\.toml$/, read: versionCatalog, request: catalogRequest },
  ],
  lockfiles: [{ file: /^gradle\.lockfile$/, manifests: ['build.gradle', 'build.gradle.kts'], read: gradleLockfile }],
};
