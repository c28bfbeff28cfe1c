import semver from 'semver';
import { parseDocument } from '../../text/document.ts';
import type { Dependencies } from '../api.ts';
import { type ManifestReader, requirementsAt, requirementsMatching } from '../shared/manifests.ts';
import { onlineStep } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import type { VersionRequest } from '../shared/versions.ts';
import { USE_MIRROR } from './install.ts';
import { lockfiles } from './lockfiles.ts';
import { Packages } from './packages.ts';
import { withoutMirrors } from './portable-lockfiles.ts';

const packageJson: ManifestReader = (text, path) => {
  const document = parseDocument(path, text);
  return [
    ...['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'].map((key) => [key]),
    ...[['overrides'], ['resolutions'], ['pnpm', 'overrides'], ['pnpm', 'patchedDependencies'], ['catalog']],
    ...[['patchedDependencies'], ['pnpm', 'packageExtensions'], ['workspaces', 'catalog']],
  ].flatMap((keys) => requirementsAt(document, ...keys));
};

function request(written: string): VersionRequest {
  const spec = written.replace(/^["']|["']$/g, '');
  if (/^(catalog:|\$)/.test(spec)) return { inherited: true, sources: [] };
  if (/\/|^(?!workspace:)[a-z+]+:|^[@.{]|\.(tgz|tar|tar\.gz)$/.test(spec)) return { sources: [spec] };
  return { range: semver.validRange(spec) ?? undefined, sources: [] };
}

const CLASSIC_YARN = 'yarn install --ignore-scripts --ignore-engines --non-interactive';

function relockSteps(tree: Tree) {
  const commands = [
    tree.has('package-lock.json', 'npm-shrinkwrap.json') && 'npm install --package-lock-only --ignore-scripts',
    tree.has('pnpm-lock.yaml') && 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts',
    tree.has('yarn.lock') &&
      (Packages.of(tree)?.berry ? 'yarn install --no-immutable --mode=update-lockfile' : CLASSIC_YARN),
    tree.has('bun.lock', 'bun.lockb') && 'bun install --lockfile-only --ignore-scripts',
  ];
  return commands.flatMap((command) =>
    command ? onlineStep(command, command === CLASSIC_YARN ? [USE_MIRROR] : []) : [],
  );
}

export const dependencies: Dependencies = {
  manifests: [
    { file: /(^|\/)package\.json$/, read: packageJson, request },
    {
      file: /(^|\/)pnpm-workspace\.yaml$/,
      read: (text) => requirementsMatching(text, /^ +["']?([@\w][\w@/.>-]*)["']?: +(\S.*)$/gm),
      request,
    },
    {
      file: /(^|\/)\.(npmrc|yarnrc(\.yml)?)$/,
      read: (text) => requirementsMatching(text, /^ *((?:@[\w-]+:)?registry|npmRegistryServer)[ =:]+(.*)$/gm),
    },
  ],
  lockfiles,
  relock: {
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
    steps: relockSteps,
    withoutMirrors,
  },
};
