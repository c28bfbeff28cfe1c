import { stringify as stringifyYaml } from 'yaml';
import { ask, parsedTable, text, variables, withSlash } from '../shared/host.ts';
import {
  basicLogin,
  type Login,
  PLACEHOLDER_TOKEN,
  type Registry,
  type RegistrySettings,
  tokenLogin,
  withoutUrlSecrets,
} from '../shared/registries.ts';

/** A package's document, one of its versions, or GitHub Packages' form of a tarball. The account's paths start with `-/`. */
const PACKAGE =
  /^((@[^/]+\/[^/]+|[a-z\d][^/]*)(\/(\d+\.\d+\.\d[^/]*|latest))?\/?|download\/@[^/]+\/[^/]+\/\d[^/]*\/\w+)$/i;
const SCOPED_PACKAGE = /(^|\/)@[^/]+\/[^/]+$/;
const TARBALL = /^(?!(.*\/)?-\/(npm|user|v1)\/).*\.(tgz|tar\.gz)$/;
/** Outside a registry's own path a tarball must be named as a package's is. A forge serves other projects' source there. */
const LINKED_TARBALL = /^(?!(.*\/)?(archive|-\/(npm|user|v1))\/).*[^/]-\d+\.\d+\.\d[^/]*\.(tgz|tar\.gz)$/;
const OWN_DOWNLOADS = new RegExp(`${PACKAGE.source}|${TARBALL.source}`, 'i');

/** Bun prefers the authorities in `.npmrc` to any variable. The proxy's bundle holds those too. */
const TRUST_PROXY = `if [ -n "$PROXY_CA_BUNDLE" ]; then
  npmrc=$(mktemp)
  grep -Ev '^ca(file)?=' ~/.npmrc >"$npmrc" && ln -sf "$npmrc" ~/.npmrc
fi`;

type Npmrc = Record<string, string | undefined>;

/** The settings of npm, which also serve pnpm, Yarn and Bun. */
export async function nodeSettings(): Promise<Partial<RegistrySettings>> {
  const npmrc = await readNpmrc();
  const { registry, cafile } = npmrc;
  if (!registry) return {};
  const scopes = scopeRegistries(npmrc);
  const registries = await registriesIn(npmrc, [registry, ...Object.values(scopes)]);
  const berry = {
    npmRegistryServer: registry,
    npmScopes: Object.fromEntries(Object.entries(scopes).map(([scope, url]) => [scope, { npmRegistryServer: url }])),
    // A repository may set `npmAlwaysAuth`.
    npmRegistries: Object.fromEntries(
      registries
        .filter(({ login }) => login)
        .map(({ url }) => [withoutUrlSecrets(url).replace(/^https?:|\/$/g, ''), { npmAuthToken: PLACEHOLDER_TOKEN }]),
    ),
    unsafeHttpWhitelist: registries.flatMap(({ url }) => (url.startsWith('http:') ? new URL(url).hostname : [])),
    ...(cafile && { httpsCaFilePath: cafile }),
  };
  // With `nodedir`, native addons build against local headers and need no download.
  const lines = [
    ...['registry', 'cafile', 'nodedir', 'strict-ssl'].flatMap((key) => (npmrc[key] ? `${key}=${npmrc[key]}` : [])),
    ...Object.entries(scopes).map(([scope, url]) => `@${scope}:registry=${url}`),
    ...(npmrc.ca ? [`ca=${JSON.stringify(npmrc.ca)}`] : []),
  ];
  return {
    registries,
    files: {
      '.npmrc': `${lines.join('\n')}\n`,
      '.yarnrc': `registry ${JSON.stringify(registry)}\n`,
      '.yarnrc.yml': stringifyYaml(berry),
    },
    readable: cafile ? [cafile] : [],
    prelude: [TRUST_PROXY],
  };
}

/** The registry of each scope that has its own, by the scope's name. */
export function scopeRegistries(npmrc: Npmrc): Record<string, string> {
  return Object.fromEntries(
    Object.entries(npmrc).flatMap(([key, url = '']) => {
      const scope = /^@(.+):registry$/.exec(key)?.[1];
      return scope ? [[scope, url]] : [];
    }),
  );
}

/** The host's npm configuration. npm hides credentials, in URLs too, so those come from the files that it names. */
export async function readNpmrc(): Promise<Npmrc> {
  const listed = parsedTable(await ask('npm', ['config', 'list', '--json']), JSON.parse);
  const shown = (key: string) => [listed[key] ?? []].flat().join('\n');
  const files = await Promise.all([shown('globalconfig'), shown('userconfig')].map(text));
  const written = [...files.join('\n').matchAll(/^[ \t]*((?:\/\/|@|registry\b)[^=\n]*?)[ \t]*=[ \t]*(.*)/gm)].map(
    ([, key = '', value = '']) => [key, /^(["'])(.*)\1/.exec(value)?.[2] ?? value.replace(/\s[;#].*/, '').trim()],
  );
  const inherited = Object.entries(variables(/^npm_config_(\/\/|@|registry$)/i)).map(([name, value]) => [
    name.replace(/^npm_config_/i, '').replace(/^registry$/i, 'registry'),
    value,
  ]);
  const expand = (part: string) => part.replace(/\$\{(\w+)\??\}/g, (_, name) => process.env[name] ?? '');
  return Object.fromEntries([
    ...['registry', 'cafile', 'ca', 'nodedir', 'strict-ssl'].map((key) => [key, shown(key)]),
    ...[...written, ...inherited].map((pair) => pair.map(expand)),
  ]);
}

/** npm keys a login by `//host/path/`, and a URL takes the longest key that it starts with. */
async function registriesIn(npmrc: Npmrc, addresses: string[]): Promise<Registry[]> {
  const named = addresses.flatMap((url) => URL.parse(withSlash(url)) ?? []);
  const keys = [...new Set(Object.keys(npmrc).flatMap((key) => /^(\/\/.+?)\/?:[_a-zA-Z]+$/.exec(key)?.[1] ?? []))];
  const isUnder = ({ host, pathname }: URL, key: string) => `//${host}${pathname}`.startsWith(`${key}/`);
  const tls = {
    authorities: [npmrc.ca ?? '', await text(npmrc.cafile ?? '')],
    insecure: npmrc['strict-ssl'] === 'false',
  };

  async function registry(url: URL, downloads: RegExp): Promise<Registry> {
    const covering = keys.filter((key) => isUnder(url, key)).sort((one, other) => other.length - one.length);
    const settings = covering.map((key) => (name: string) => npmrc[`${key}/:${name}`] || npmrc[`${key}:${name}`]);
    const certified = settings.find((setting) => setting('certfile') && setting('keyfile'));
    const [cert = '', key = ''] = await Promise.all(
      ['certfile', 'keyfile'].map((name) => text(certified?.(name) ?? '')),
    );
    const login = settings.map(loginIn).find(Boolean);
    return {
      url: url.href,
      downloads,
      files: LINKED_TARBALL,
      login,
      ...tls,
      ...(certified && { clientCertificate: { cert, key } }),
    };
  }

  // A repository may name further registries on a host that the operator uses. A key that is wider than the operator's
  // own registry also covers the rest of that site, where only a scoped name can be told from an account's page.
  const further = keys.flatMap((key) => {
    const beside = named.find(({ host }) => host === key.split('/')[2]);
    if (!beside) return [];
    const url = new URL(`${beside.protocol}${key}/`);
    const isWider = named.some((one) => isUnder(one, key));
    return registry(url, isWider ? SCOPED_PACKAGE : OWN_DOWNLOADS);
  });
  return Promise.all([...named.map((url) => registry(url, OWN_DOWNLOADS)), ...further]);
}

function loginIn(setting: (name: string) => string | undefined): Login | undefined {
  const [token, pair, user, password] = ['_authToken', '_auth', 'username', '_password'].map(setting);
  const decoded = (base64: string) => Buffer.from(base64, 'base64').toString();
  if (token) return tokenLogin(token, 'Bearer');
  if (pair) return { ...tokenLogin(pair, 'Basic'), password: decoded(pair).replace(/^[^:]*:/, '') };
  return user && password ? basicLogin(user, decoded(password)) : undefined;
}
