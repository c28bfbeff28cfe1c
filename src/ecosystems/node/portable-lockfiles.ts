import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { fileName } from '../../text/lines.ts';
import type { Relock } from '../api.ts';
import { ask, parsedTable, table, URLS, withSlash } from '../shared/host.ts';
import { withoutLogins, withoutUrlSecrets } from '../shared/registries.ts';
import { readNpmrc, scopeRegistries } from './registry.ts';

/** The end of a tarball's usual address. Artifactory repeats the scope before the file's name. */
const TARBALL = /\/((?:@[^/]+\/)?[^/]+\/-\/)(?:@[^/]+\/)?([^/]+\.tgz)$/;

const RESOLVED = /(?<=\bresolved"?:? "?)https?:[^\s"#]+/g;
/** The name and version that come right before an address, in the lockfiles of npm and Yarn 1. */
const ENTRY_START =
  /(?:node_modules\/|"name": "|\n"?)((?:@[\w.-]+\/)?[\w.-]+)(?:": \{|",|@.*:)\s+"?version"?:? "([^"]+)",?\s+"?resolved"?:? "?$/;

interface NodeRegistries {
  /** The server's registry for every package that has no other. */
  mirror: string;
  /** What npm uses when nothing is configured. */
  standard: string;
  /** The registries that are not the server's own choice, by scope, with '' for packages that have none. */
  named: Record<string, string | undefined>;
}

/** A lockfile's text without the mirror's addresses. `before` is the text that the repository had. */
type Rewrite = (text: string, before: string, registries: NodeRegistries) => string;

const rewriteResolved: Rewrite = (text, before, registries) => {
  const address = addressBook(before, registries);
  const rest = text.replace(RESOLVED, '');
  return text.replace(RESOLVED, (url, at: number) => {
    const [, name, version] = ENTRY_START.exec(text.slice(Math.max(0, at - 1000), at)) ?? [];
    // An address that stands elsewhere too is one that a manifest asks for, and no release of a registry.
    const isRelease = name && !TARBALL.test(url) && !rest.includes(url);
    return address(url, isRelease ? `${name}/-/${fileName(name)}-${version}.tgz` : undefined).url;
  });
};

/** The other package managers work an address out from the registry in use, wherever the lockfile has none. */
function dropping(pattern: RegExp, without: string, decode = (url: string) => url, encode = decode): Rewrite {
  return (text, before, registries) => {
    const address = addressBook(decode(before), registries);
    return text.replace(pattern, (whole, written: string) => {
      const { url, isDerived } = address(decode(written));
      if (isDerived) return without;
      return url === decode(written) ? whole : whole.replace(written, () => encode(url));
    });
  };
}

const rewriteBerry = dropping(
  /::__archiveUrl=([^"&\s]+)/g,
  '',
  (text) => text.replace(/https?%3A[^"&\s]+/g, decodeURIComponent),
  encodeURIComponent,
);

/** How each text lockfile loses the mirror's addresses, by its name. */
export const NODE_LOCKFILES: Record<string, Rewrite> = {
  'package-lock.json': rewriteResolved,
  'npm-shrinkwrap.json': rewriteResolved,
  'yarn.lock': (text, ...rest) => (/^__metadata:/m.test(text) ? rewriteBerry : rewriteResolved)(text, ...rest),
  'pnpm-lock.yaml': dropping(/, tarball: '?(https?:[^\s,'}]+)'?/g, ''),
  'bun.lock': dropping(/", "(https?:[^"]+)(?=", \{)/g, '", "'),
};

const BINARY_LOCKFILE =
  "bun.lockb would hold the address of the server's mirror, and is binary, so the address cannot be replaced. " +
  'Change to bun.lock with `bun install --save-text-lockfile`, or update the lockfile by hand.';

/** Rewrites a text lockfile, and refuses Bun's binary one if it would gain the mirror's address. */
export const withoutMirrors: Relock['withoutMirrors'] = async ({ name, text, before }, read) => {
  const rewrite = NODE_LOCKFILES[name];
  const registries = (rewrite || name === 'bun.lockb') && (await readNodeRegistries(read));
  if (!registries) return undefined;
  if (rewrite) return rewrite(text, before, registries);
  const { mirror, standard, named } = registries;
  const gainsMirror = mirror !== standard && mirror !== named[''] && text.includes(mirror) && !before.includes(mirror);
  return gainsMirror ? { command: 'bun install --lockfile-only', problem: BINARY_LOCKFILE } : undefined;
};

/** Nothing if the server has no npm. `read` gives the text of one of the repository's files. */
async function readNodeRegistries(read: (path: string) => Promise<string>): Promise<NodeRegistries | undefined> {
  const unconfigured = ['--userconfig=/dev/null', '--globalconfig=/dev/null/npmrc'];
  const [npmrc, printed] = await Promise.all([
    readNpmrc(),
    ask('npm', ['config', 'get', 'registry', ...unconfigured], withoutNpmSettings(process.env)),
  ]);
  const mirror = withSlash(withoutUrlSecrets(npmrc.registry ?? ''));
  const standard = withSlash(printed.trim());
  if (!URL.canParse(mirror) || !URL.canParse(standard)) return undefined;
  // A scope's own registry is where its packages live, and no mirror of another.
  const named = [
    ...Object.entries(scopeRegistries(npmrc)).map(([scope, url]) => [scope, withoutUrlSecrets(url)] as const),
    ...Object.entries(await repositoryRegistries(read)),
  ];
  const usable = named.flatMap(([scope, url]) => (URL.canParse(url) ? [[scope, withSlash(withoutLogins(url))]] : []));
  return { mirror, standard, named: Object.fromEntries(usable) };
}

function withoutNpmSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^npm_config_/i.test(name)));
}

async function repositoryRegistries(read: (path: string) => Promise<string>): Promise<Record<string, string>> {
  const lines = `${await read('.npmrc')}\n${await read('.yarnrc')}`;
  const berry = parsedTable(await read('.yarnrc.yml'), parseYaml);
  const bun = table.parse(parsedTable(await read('bunfig.toml'), parseToml).install);
  const settings = [
    ...[...lines.matchAll(/^[ \t]*"?(?:@(\S+):)?registry"?[ \t=]+(.*)/gm)].map(([, scope = '', url]) => [scope, url]),
    ['', berry.npmRegistryServer],
    ...Object.entries(table.parse(berry.npmScopes)).map(([scope, one]) => [scope, table.parse(one).npmRegistryServer]),
    ['', bun.registry],
    ...Object.entries(table.parse(bun.scopes)),
  ];
  return Object.fromEntries(
    settings.flatMap(([scope, value]) => {
      const url = String(table.parse(value).url ?? value).match(URLS)?.[0];
      return url ? [[String(scope).replace(/^@/, ''), url]] : [];
    }),
  );
}

/**
 * Says what a tarball's address is to be. One that the lockfile had stays as it was. A new one is derived: it goes to the
 * registry that the repository names for its scope, or else to the one that the lockfile uses most. `usualPath` is where
 * registries keep the release, for a mirror that has a layout of its own.
 */
function addressBook(before: string, { mirror, standard, named }: NodeRegistries) {
  const split = (url: string) => {
    const usual = TARBALL.exec(url);
    const path = usual ? `${usual[1]}${usual[2]}` : url.startsWith(mirror) ? url.slice(mirror.length) : undefined;
    const registry = url.startsWith(mirror) && !usual ? mirror : usual && url.slice(0, usual.index + 1);
    return { url, path, registry, scope: /\/@([^/%]+)[/%]/.exec(url)?.[1] ?? '' };
  };
  const known = (before.match(/https?:\/\/[^\s"'#,}]+/g) ?? []).map(split);
  const earlier = new Map(known.map(({ path, url }) => [path, url]));
  const unchanged = new Set(known.map(({ url }) => url));
  const byScope = Map.groupBy(known, ({ scope }) => scope);
  const mostUsed = (scope: string) => {
    const votes = Map.groupBy(byScope.get(scope)?.flatMap(({ registry }) => registry ?? []) ?? [], (url) => url);
    return [...votes].sort(([, one], [, other]) => other.length - one.length)[0]?.[0];
  };
  const isOnMirrorHost = (url: string) => `.${URL.parse(url)?.host}`.endsWith(`.${new URL(mirror).host}`);

  return (url: string, usualPath?: string): { url: string; isDerived?: boolean } => {
    const isRelaid = usualPath !== undefined && isOnMirrorHost(url);
    const { path, scope } = split(isRelaid ? mirror + usualPath : url);
    if (!path || unchanged.has(url)) return { url };
    // Yarn 1's entries were pointed at the registry in use, which may be the repository's.
    const had = isOnMirrorHost(url) || url.startsWith(named[''] ?? mirror) ? earlier.get(path) : undefined;
    if (had) return { url: had };
    if (!isOnMirrorHost(url) || mirror === standard) return { url };
    const home = named[scope] ?? named[''] ?? mostUsed(scope) ?? mostUsed('') ?? standard;
    const isAtHome = url.startsWith(home) || (isOnMirrorHost(home) && !url.startsWith(mirror));
    return isAtHome ? { url } : { url: home + path, isDerived: true };
  };
}
