import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { CA_VARIABLES, pick, type Variables } from '../environment.ts';
import { isSystemFolder, isWithin, orUndefined, outermost, tryRealPath } from '../paths.ts';

/** What commands need in order to run the programs on the host's PATH. */
export interface Toolchains {
  /** PATH, and the variables that find a toolchain when HOME is another folder. */
  env: Variables;
  /** The files and folders that they need. */
  paths: string[];
  /** Those of them that are whole installations, in which settings may lie. */
  installations: string[];
}

/** Version managers: the variable that names each one's folder, its default under HOME, and its program. */
const MANAGERS = [
  ['PYENV_ROOT', '.pyenv', 'pyenv'],
  ['RBENV_ROOT', '.rbenv', 'rbenv'],
  ['NODENV_ROOT', '.nodenv', 'nodenv'],
  ['GOENV_ROOT', '.goenv', 'goenv'],
  ['JENV_ROOT', '.jenv', 'jenv'],
  ['RUSTUP_HOME', '.rustup', 'rustup'],
  ['VOLTA_HOME', '.volta', 'volta'],
  ['ASDF_DATA_DIR', '.asdf', 'asdf'],
  ['MISE_DATA_DIR', '.local/share/mise', 'mise'],
] as const;

const INSTALLATION_VARIABLES = ['JAVA_HOME', 'GOROOT', 'MAVEN_HOME', 'GRADLE_HOME', 'DOTNET_ROOT', 'ASDF_DIR'];
/** One of these beside `bin` marks an installation, as opposed to a folder that merely has a `bin`. */
const INSTALLATION_MARKS = ['lib', 'libexec', 'pkg/tool', 'conda-meta'];
const MAX_LINKS = 8;

/** Finds what the programs on the host's PATH need in order to run. Nothing under `hidden` counts as a toolchain. */
export function findToolchains(host: NodeJS.ProcessEnv, home: string, hidden: string[]): Toolchains {
  const realHome = tryRealPath(home) ?? home;
  // These hold toolchains among much else, so they are never shown whole, and hiding one spares its toolchains.
  const mixed = [realHome, join(realHome, '.local/share'), join(realHome, '.config'), tryRealPath(tmpdir()) ?? '/tmp'];
  const isMixed = (real: string) => [...mixed, '/opt', '/var', '/etc', '/run'].some((path) => isWithin(path, real));
  const secret = hidden.flatMap((path) => tryRealPath(path) ?? []).filter((path) => !isMixed(path));
  const isUsable = (path: string) => {
    const real = isAbsolute(path) ? tryRealPath(path) : undefined;
    if (real === undefined || isMixed(real)) return false;
    return !secret.some((folder) => isWithin(real, folder) && !isSystemFolder(folder));
  };
  const usable = (list = '') => [...new Set(list.split(':').filter(isUsable))].map((path) => resolve(path));

  // npm adds its own folders to PATH; their programs are Patchproof's, not the repository's.
  const searched = usable(host.PATH).filter((dir) => !/\/(node_modules\/\.bin|node-gyp-bin)$/.test(dir));
  const libraries = usable(host.LD_LIBRARY_PATH);
  const homes = Object.entries(pick(host, INSTALLATION_VARIABLES));
  for (const [variable, folder, program] of MANAGERS) {
    const root = host[variable] || join(home, folder);
    if (searched.some((dir) => isWithin(dir, root) || existsSync(join(dir, program)))) homes.push([variable, root]);
  }
  const variables = Object.fromEntries(homes.filter(([, path]) => isUsable(path)));

  const installations = new Set(Object.values(variables).map((path) => resolve(path)));
  const isInstallation = (dir: string) => isUsable(dir) && INSTALLATION_MARKS.some((at) => existsSync(join(dir, at)));
  const programs = new Set<string>();
  // A set is iterated as it grows, so the folders that links lead to are followed too.
  const folders = new Set(searched);
  for (const dir of folders) {
    if (/^(s?bin|condabin|shims)$/.test(basename(dir)) && isInstallation(dirname(dir))) installations.add(dirname(dir));
    if (isInstallation(dir)) installations.add(dir);
    for (const target of linkTargets(dir).filter(isUsable)) {
      const packages = /^.*?\/node_modules(?=\/)/.exec(target)?.[0];
      if (packages && isUsable(packages)) programs.add(packages);
      else if (basename(dirname(target)) === 'bin' && isInstallation(dirname(dirname(target))))
        folders.add(dirname(target));
      else programs.add(target);
    }
  }

  const authorities = CA_VARIABLES.flatMap((name) => host[name]?.split(':') ?? []).filter(isAbsolute);
  const withReal = (paths: string[]) => paths.flatMap((path) => [resolve(path), tryRealPath(path) ?? []].flat());
  const needed = [...installations, ...folders, ...programs, ...libraries, ...authorities.filter(existsSync)];
  return {
    env: {
      ...variables,
      PATH: searched.join(':'),
      ...(libraries.length > 0 && { LD_LIBRARY_PATH: libraries.join(':') }),
    },
    paths: outermost(withReal(needed).filter((path) => !isMixed(path))),
    installations: [...new Set(withReal([...installations]))],
  };
}

/** Every step on the way from each link in a folder to its file, apart from steps that stay under /usr. */
function linkTargets(dir: string): string[] {
  const targets: string[] = [];
  for (const entry of orUndefined(() => readdirSync(dir, { withFileTypes: true })) ?? []) {
    let path = join(dir, entry.name);
    if (!entry.isSymbolicLink() || isWithin(tryRealPath(path) ?? '/usr', '/usr')) continue;
    for (let step = 0; step < MAX_LINKS; step++) {
      const target = orUndefined(() => readlinkSync(path));
      if (target === undefined) break;
      path = resolve(tryRealPath(dirname(path)) ?? '/', target);
      targets.push(path);
    }
  }
  return targets;
}

/** The real path of the first program of that name in the folders of a PATH. */
export function findProgram(name: string, path: string | undefined): string | undefined {
  return (path ?? '')
    .split(':')
    .filter(isAbsolute)
    .map((dir) => tryRealPath(join(dir, name)))
    .find(Boolean);
}
