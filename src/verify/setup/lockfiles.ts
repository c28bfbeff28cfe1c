import type { ChangedDependency } from '../../policy/dependencies.ts';
import { quote } from '../../text/quote.ts';
import type { SetupStep } from '../detect/ecosystem.ts';
import { USE_MIRROR } from '../detect/node-install.ts';
import { Packages } from '../detect/node-packages.ts';
import type { Tree } from '../detect/project.ts';

/** The lockfiles that `relockSteps` can complete from the manifests alone. */
export const RELOCKED = [
  'package-lock.json',
  'npm-shrinkwrap.json',
  'pnpm-lock.yaml',
  'yarn.lock',
  'bun.lock',
  'bun.lockb',
  'uv.lock',
  'poetry.lock',
  'Cargo.lock',
];

const CLASSIC_YARN = 'yarn install --ignore-scripts --ignore-engines --non-interactive';

/** The commands that bring a tree's lockfiles in line with its manifests. None runs an install script. */
export function relockSteps(project: Tree, changed: ChangedDependency[]): SetupStep[] {
  const isBerry = Packages.of(project)?.berry;
  const modules = changed
    .filter(({ flag }) => flag.path === 'go.mod')
    .map(({ name, spec }) => quote(`${name}@${spec}`));
  const commands = [
    project.has('package-lock.json', 'npm-shrinkwrap.json') && 'npm install --package-lock-only --ignore-scripts',
    project.has('pnpm-lock.yaml') && 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts',
    project.has('yarn.lock') && (isBerry ? 'yarn install --no-immutable --mode=update-lockfile' : CLASSIC_YARN),
    project.has('bun.lock', 'bun.lockb') && 'bun install --lockfile-only --ignore-scripts',
    project.has('uv.lock') && 'uv lock',
    project.has('poetry.lock') && 'poetry lock --no-interaction',
    project.has('Cargo.lock') && 'cargo fetch',
    modules.length > 0 && `go get -- ${modules.join(' ')}`,
  ];
  return commands.flatMap((command) =>
    command ? { command, cwd: '', prelude: command === CLASSIC_YARN ? [USE_MIRROR] : [], network: true } : [],
  );
}
