import { homedir } from 'node:os';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { parse as parseYaml } from 'yaml';
import { ask, parsedTable, text, URLS, variables, withSlash } from '../shared/host.ts';
import { basicLogin, type Login, type RegistrySettings } from '../shared/registries.ts';

/** The paths of the compact index, the dependency API, the full index and the gems themselves. */
const DOWNLOADS =
  /(^|\/)(versions|names|info\/[\w.-]+|api\/v1\/dependencies|(latest_|prerelease_)?specs\.4\.8\.gz|quick\/Marshal\.4\.8\/[\w.-]+\.gemspec\.rz|gems\/[\w.-]+\.gem)$/;
const MIRROR = /^BUNDLE_MIRROR__/;
/** A login is keyed by a host or a URL. The other settings with a dot in their names start with one of these words. */
const LOGIN = /^BUNDLE_(?!(MIRROR|BUILD|LOCAL|GEM|PATH|GITHUB__HTTPS)(__|$))(.*(__|:\/\/).*|LOCALHOST)$/;
/** Bundler reads the index of the default source from a host of its own. */
const SOURCES = 'puts Gem.sources.to_a, Gem.default_sources.map { |url| url.sub("//", "//index.") }';

/** The settings of Bundler and RubyGems. */
export async function bundlerSettings(): Promise<Partial<RegistrySettings>> {
  const { BUNDLE_USER_HOME = join(homedir(), '.bundle'), BUNDLE_USER_CONFIG } = process.env;
  const file = parsedTable(await text(BUNDLE_USER_CONFIG ?? join(BUNDLE_USER_HOME, 'config')), parseYaml);
  const settings = Object.entries({ ...file, ...variables(/^BUNDLE_/) }).map(([key, value]): [string, string] => [
    key,
    String(value),
  ]);
  const path = (name: string) => settings.find(([key]) => key === name)?.[1] ?? '';
  const [authority, pem] = await Promise.all([text(path('BUNDLE_SSL_CA_CERT')), text(path('BUNDLE_SSL_CLIENT_CERT'))]);
  const mirrors = settings.filter(([key]) => MIRROR.test(key));
  const logins = settings.flatMap(([key, value]) => (LOGIN.test(key) ? toLogin(key, value) : []));

  const named = [...mirrors.map(([, url]) => url), await ask('ruby', ['-e', SOURCES])].join(' ').match(URLS) ?? [];
  const loginFor = (url: string) =>
    logins.find(({ address }) => address === withSlash(url) || address === URL.parse(url)?.hostname)?.login;
  const sources = [
    ...named.map((url) => ({ url, login: loginFor(url) })),
    ...logins.map(({ address, login }) => ({ url: address.includes('://') ? address : `https://${address}/`, login })),
  ];
  const trust = { authorities: [authority], ...(pem && { clientCertificate: { cert: pem, key: pem } }) };
  // Bundler trusts this file in place of all others, and so would refuse the proxy that adds a login.
  const isDirect = authority && !pem && logins.length === 0 && !named.some((url) => url.includes('@'));
  const passed = [...mirrors, ...settings.filter(([key]) => isDirect && key === 'BUNDLE_SSL_CA_CERT')];
  return {
    registries: sources.map((source) => ({ ...source, ...trust, downloads: DOWNLOADS })),
    // A mirror's key holds a URL, which a shell would not pass on as the name of a variable.
    files: { '.bundle/config': ['---', ...passed.map(([key, value]) => `${key}: "${value}"`), ''].join('\n') },
    readable: isDirect ? [path('BUNDLE_SSL_CA_CERT')] : [],
  };
}

/** Bundler writes an address in capitals, with `___` for a hyphen and `__` for a dot. */
function toLogin(key: string, value: string): { address: string; login: Login } {
  const address = key.slice('BUNDLE_'.length).replaceAll('___', '-').replaceAll('__', '.').toLowerCase();
  const [user = '', ...password] = value.split(':').map((part) => percentDecoded(part));
  return { address, login: basicLogin(user, password.join(':')) };
}
