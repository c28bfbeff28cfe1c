import { libraryNeeds, pinDefault, stated, type ToolchainSupport } from '../shared/toolchains.ts';

/** A package's name at the start of a requirement, and not as the start of a longer name such as `psycopg2-binary`. */
const requirement = (names: string) => new RegExp(`(^[ \\t]*|["'])(${names})(?![\\w-]|\\.\\w)`, 'i');

/** Packages that have no wheels for Linux. Others, such as lxml, bring their libraries with them. */
const LIBRARIES = {
  libmysqlclient: requirement('mysqlclient'),
  libmariadb: /^[ \t]*mariadb\b(?![-.])|["']mariadb[<>=~]/i,
  libpq: requirement('psycopg2|psycopg[-_]c|psycopg\\[c\\]'),
  libcurl: requirement('pycurl'),
  libldap: requirement('python[-_]ldap|django[-_]auth[-_]ldap'),
  libxslt: /--no-binary[ =]\S{0,200}\blxml\b/,
};

const python = (path: RegExp, ...patterns: RegExp[]) => ({
  path,
  read: (text: string) => patterns.flatMap((pattern) => stated('python', text, pattern, (found) => found.trim())),
});

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'python',
      reportedAs: 'python3',
      programs: ['python', 'python3', 'pip', 'pip3'],
      probe: 'python3 --version',
      normalize: (version) => version.replace(/^c?python[-@]?|-dev$/g, '').replace(/^==(\d+\.\d+)$/, '$1'),
      lineLength: 2,
      // The newest Python is the one for which packages most often lack wheels.
      preferred: '3.12',
      installations: '"$PYENV_ROOT"/versions/[0-9]*',
      pinHost: pinDefault('pyenv'),
      conda: { packages: ['python', 'pip'] },
      loadsLibraries: true,
    },
    { name: 'uv', programs: ['uv', 'uvx'], probe: 'uv --version', conda: { packages: ['uv'] } },
  ],
  versionFiles: [
    // pyenv takes several versions, of which the first is the default, and the names of virtual environments.
    python(/^\.python-version$/, /^[ \t]*((?:\d|[<>=~]|pypy|c?python[-@]?\d)[^\s#/]*)/m),
    python(/^runtime\.txt$/, /^python-(\d\S*)/m),
    python(/^Pipfile$/, /^python_(?:full_)?version[ \t]*=[ \t]*["']([^"'\n]*)/m),
    python(
      /^pyproject\.toml$/,
      /^[ \t]*requires-python[ \t]*=[ \t]*["']([^"'\n]*)/m,
      /^python[ \t]*=[ \t]*["']([\d^~<>=][^"'\n]*)/m,
    ),
    python(/^setup\.cfg$/, /^python_requires[ \t]*=([^\n#]*)/m),
    python(/^setup\.py$/, /^[^\n#]{0,200}\bpython_requires[ \t]*=[ \t]*["']([^"'\n]*)/m),
    libraryNeeds(
      /^(pyproject\.toml|setup\.(py|cfg)|Pipfile|(requirements\/[^/]+|[^/]*requirements[^/]*)\.(txt|in))$/,
      LIBRARIES,
    ),
  ],
};
