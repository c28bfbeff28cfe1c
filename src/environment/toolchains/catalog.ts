// Everything that can be provided: the ecosystems' toolchains, and the programs, servers and C libraries of no one language.
import { collect } from '../../ecosystems/index.ts';
import type { Toolchain } from '../../ecosystems/shared/toolchains.ts';

const program = (name: string): Toolchain => ({
  name,
  programs: [name],
  debian: new RegExp(`^${name}$`),
  probe: `${name} --version`,
  conda: { packages: [name] },
});

/** `modules` are the names that pkg-config may know it by. */
const library = (name: string, debian: RegExp, modules: string[], ...packages: [string, ...string[]]): Toolchain => ({
  name,
  debian,
  probe: modules.map((module) => `pkg-config --modversion ${module} 2>/dev/null`).join(' || '),
  needs: ['pkg-config'],
  conda: { packages },
  isLibrary: true,
});

const PROGRAMS: Toolchain[] = [
  ...['pkg-config', 'shellcheck', 'git-lfs', 'jq', 'pandoc', 'buf'].map(program),
  { ...program('task'), conda: { packages: ['go-task'] } },
  { ...program('protoc'), debian: /^protobuf-compiler$/, conda: { packages: ['libprotobuf'] } },
  { ...program('gettext'), programs: ['msgfmt'], probe: 'msgfmt --version', conda: { packages: ['gettext-tools'] } },
  { ...program('graphviz'), programs: ['dot'], probe: 'dot -V 2>&1' },
  { ...program('ffmpeg'), probe: 'ffmpeg -version' },
];

const SERVERS: Toolchain[] = [
  {
    name: 'postgresql',
    aliases: ['postgres'],
    programs: ['psql', 'pg_ctl', 'pg_isready', 'pg_dump', 'createdb', 'initdb'],
    debian: /^postgresql(-client)?(-\d+)?$/,
    probe: 'postgres --version && command -v initdb >/dev/null',
    installations: '/usr/lib/postgresql/* /usr/pgsql-*',
    // Old releases hold libpq themselves, and a later one's package would overwrite their files.
    conda: { packages: ['postgresql'], programsFrom: ['libpq'] },
  },
  {
    name: 'mysql',
    programs: ['mysql', 'mysqld', 'mysqladmin'],
    debian: /^(default-mysql|mysql|mariadb)-(server|client)$/,
    // It prints its own path first, which may hold numbers. MariaDB answers to the same name.
    probe: "mysqld --version | sed -n '/MariaDB/!s/.* Ver //p'",
    preferred: '8.4',
    conda: { packages: ['mysql-server', 'mysql-client'] },
  },
  {
    name: 'redis',
    programs: ['redis-server', 'redis-cli'],
    debian: /^redis(-server|-tools)?$/,
    probe: 'redis-server --version',
    conda: { packages: ['redis-server'] },
  },
  {
    name: 'valkey',
    programs: ['valkey-server', 'valkey-cli'],
    debian: /^valkey(-server|-tools)?$/,
    probe: 'valkey-server --version',
    conda: { packages: ['valkey-server'] },
  },
  {
    name: 'mongodb',
    aliases: ['mongo'],
    programs: ['mongod'],
    debian: /^mongodb(-org|-server)?$/,
    probe: 'mongod --version',
    preferred: '8.0',
    conda: { packages: ['mongodb'] },
  },
];

const LIBRARIES: Toolchain[] = [
  library('libpq', /^(libpq-dev|postgresql-server-dev-\w+)$/, ['libpq'], 'libpq'),
  library(
    'libmysqlclient',
    /^(default-)?libmysqlclient-dev$/,
    ['mysqlclient', 'libmariadb'],
    'mysql-devel',
    'zlib',
    'zstd',
  ),
  library('libmariadb', /^libmariadb(client)?-dev(-compat)?$/, ['libmariadb'], 'mariadb-connector-c', 'zlib'),
  library('libcurl', /^libcurl4?-\w+-dev$/, ['libcurl'], 'libcurl', 'zlib'),
  library('libxml2', /^libxml2-dev$/, ['libxml-2.0'], 'libxml2-devel', 'zlib'),
  library('libxslt', /^libxslt1?-dev$/, ['libxslt'], 'libxslt', 'libxml2-devel', 'zlib'),
  library('libldap', /^libldap2?-dev$/, ['ldap'], 'openldap'),
  library('libsasl', /^libsasl2-dev$/, ['libsasl2'], 'cyrus-sasl'),
  library('krb5', /^libkrb5-dev$/, ['krb5'], 'krb5'),
  library('libffi', /^libffi-dev$/, ['libffi'], 'libffi'),
  library('libyaml', /^libyaml-dev$/, ['yaml-0.1'], 'yaml'),
  library('libjpeg', /^libjpeg\w*(-turbo\d*)?-dev$/, ['libjpeg'], 'libjpeg-turbo'),
  library('libpng', /^libpng-dev$/, ['libpng'], 'libpng', 'zlib'),
  library('libsodium', /^libsodium-dev$/, ['libsodium'], 'libsodium'),
  library('libuv', /^libuv1-dev$/, ['libuv'], 'libuv'),
  library('libzstd', /^libzstd-dev$/, ['libzstd'], 'zstd'),
  { ...library('openssl', /^libssl-dev$/, ['openssl'], 'openssl'), preferred: '3' },
  library('sqlite', /^libsqlite3-dev$/, ['sqlite3'], 'libsqlite'),
  library('zlib', /^(zlib1g|libz)-dev$/, ['zlib'], 'zlib'),
];

/** Each comes after those that it `needs`. */
export const TOOLCHAINS: Toolchain[] = [
  ...PROGRAMS,
  ...collect(({ toolchains }) => toolchains?.provides),
  ...SERVERS,
  ...LIBRARIES,
];

/** The toolchain that has this name, in any of its spellings. */
export function findToolchain(name: string): Toolchain | undefined {
  return TOOLCHAINS.find((one) => one.name === name || one.reportedAs === name || one.aliases?.includes(name));
}

export const reportedName = ({ name, reportedAs = name }: Toolchain): string => reportedAs;
