import type { NetworkGrant } from './sandbox.ts';

/** Environment variables, by name. */
export type Variables = Record<string, string>;

/** The variables that name a file or folder of certificate authorities. Commands must be able to read those too. */
export const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NIX_SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'GIT_SSL_CAINFO',
  'GIT_SSL_CAPATH',
  'CARGO_HTTP_CAINFO',
];

/** Settings that choose among the host's toolchains, or keep one from fetching another. */
const TOOLCHAIN_CHOICES = [
  'PYENV_VERSION',
  'RBENV_VERSION',
  'NODENV_VERSION',
  'RUSTUP_TOOLCHAIN',
  'RUSTUP_AUTO_INSTALL',
  'GOTOOLCHAIN',
];

const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'];
const NO_PROXY_VARIABLES = ['NO_PROXY', 'no_proxy'];

/** Those of the named variables that are set on the host. */
export function pick(host: NodeJS.ProcessEnv, names: string[]): Variables {
  return Object.fromEntries(names.flatMap((name) => (host[name] ? [[name, host[name]]] : [])));
}

/** All that a command learns of the server's environment, apart from where its toolchains are. */
export function baseEnvironment(host: NodeJS.ProcessEnv): Variables {
  return {
    CI: 'true',
    // The same everywhere, so that a result does not depend on the operator's language.
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    ...pick(host, [...CA_VARIABLES, ...TOOLCHAIN_CHOICES]),
  };
}

/** The host's own proxy settings, for a command that gets no proxy of Patchproof's. */
export function hostProxyEnvironment(host: NodeJS.ProcessEnv): Variables {
  return pick(host, [...PROXY_VARIABLES, ...NO_PROXY_VARIABLES]);
}

/** Makes tools trust the authorities in one file. Java reads none of these, and builds a key store from `PROXY_CA_BUNDLE`. */
export function trustEnvironment(bundle: string): Variables {
  const files = CA_VARIABLES.filter((name) => !/(DIR|CAPATH)$/.test(name));
  return Object.fromEntries(
    [...files, 'PROXY_CA_BUNDLE', 'npm_config_cafile', 'YARN_HTTPS_CA_FILE_PATH'].map((name) => [name, bundle]),
  );
}

/** Sends package managers to the command's proxy. Java reads properties instead of the usual variables. */
export function proxyEnvironment(proxy: URL, grant: NetworkGrant, javaOptions = ''): Variables {
  // A registry on the host's loopback can be reached only through the proxy.
  const hosts = [...grant.hosts, ...(grant.credentials ?? []).map(({ url }) => new URL(url).host)];
  const listsLoopback = hosts.some((host) => /^(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/i.test(host));
  const direct = listsLoopback ? '' : 'localhost,127.0.0.1,::1';
  const url = proxy.href.replace(/\/$/, '');
  const java = [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=${proxy.hostname} -D${scheme}.proxyPort=${proxy.port}`),
    ...(proxy.password ? ['http', 'https'] : []).map(
      (scheme) => `-D${scheme}.proxyUser=${proxy.username} -D${scheme}.proxyPassword=${proxy.password}`,
    ),
    // Java answers a proxy's demand for a password only on plain HTTP, unless this list is emptied.
    proxy.password ? '-Djdk.http.auth.tunneling.disabledSchemes=' : '',
    '-Daether.connector.http.useSystemProperties=true',
    '-Daether.transport.apache.useSystemProperties=true',
    listsLoopback ? '-Dhttp.nonProxyHosts=' : '',
    javaOptions,
  ];
  return {
    ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, url])),
    ...Object.fromEntries(NO_PROXY_VARIABLES.map((name) => [name, direct])),
    NODE_USE_ENV_PROXY: '1',
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    JAVA_TOOL_OPTIONS: java.filter(Boolean).join(' '),
  };
}
