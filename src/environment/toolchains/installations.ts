import { join } from 'node:path';
import type { Toolchain } from '../../ecosystems/shared/toolchains.ts';
import { PROGRAMS } from './micromamba.ts';

/** A toolchain that is not the one on the host's PATH. */
export interface Installation {
  toolchain: Toolchain;
  prefix: string;
  isFetched: boolean;
}

/** The PATH and variables with which commands find these installations before the host's. */
export function activate(installations: Installation[], host: { path: string; env: Record<string, string> }) {
  const libraries = installations.filter(({ toolchain }) => toolchain.isLibrary).map(({ prefix }) => prefix);
  const variables = installations.map(({ toolchain, prefix, isFetched }) =>
    toolchain.env?.(join(prefix, (isFetched && toolchain.conda?.home) || '')),
  );
  // A library's programs, such as `pg_config`, must not hide those of a server in another version.
  const ordered = installations.toSorted(
    (one, other) => Number(libraries.includes(one.prefix)) - Number(libraries.includes(other.prefix)),
  );
  return {
    path: [...ordered.map(({ prefix, isFetched }) => join(prefix, isFetched ? PROGRAMS : 'bin')), host.path].join(':'),
    env: Object.assign({}, host.env, libraryVariables(libraries), ...variables) as Record<string, string>,
    readable: installations.filter(({ isFetched }) => isFetched).map(({ prefix }) => prefix),
  };
}

/**
 * Leads compilers to the libraries, and has them write the libraries' folders into what they build. `LD_LIBRARY_PATH`
 * would also change the libraries of the host's own programs.
 */
function libraryVariables(prefixes: string[]): Record<string, string> {
  if (prefixes.length === 0) return {};
  const all = (...folders: string[]) => prefixes.flatMap((prefix) => folders.map((folder) => join(prefix, folder)));
  const libraries = all('lib', 'lib/mariadb');
  const flags = libraries.map((folder) => `-Wl,-rpath,${folder}`).join(' ');
  return {
    PKG_CONFIG_PATH: all('lib/pkgconfig', 'share/pkgconfig').join(':'),
    CMAKE_PREFIX_PATH: prefixes.join(':'),
    C_INCLUDE_PATH: all('include').join(':'),
    CPLUS_INCLUDE_PATH: all('include').join(':'),
    LIBRARY_PATH: libraries.join(':'),
    LD_RUN_PATH: libraries.join(':'),
    LDFLAGS: flags,
  };
}
