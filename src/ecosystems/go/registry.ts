import { ask, parsedTable, URLS } from '../shared/host.ts';
import { type RegistrySettings, withoutLogins } from '../shared/registries.ts';

/** The paths of the module proxy protocol and of the checksum database. */
const MODULE =
  /\/@v\/(list|[^/]+\.(info|mod|zip))$|\/@latest$|^(sumdb\/[^/]+\/)?(supported|latest|lookup\/.+@.+|tile\/\d.+)$/;

/** The host's module proxies and checksum database. */
export async function goSettings(): Promise<Partial<RegistrySettings>> {
  const names = ['GOPROXY', 'GOSUMDB', 'GOPRIVATE', 'GONOPROXY', 'GONOSUMDB', 'GOINSECURE'];
  const listed = parsedTable(await ask('go', ['env', '-json', ...names]), JSON.parse);
  const env = Object.fromEntries(Object.entries(listed).map(([name, value]) => [name, String(value)]));
  const checksums = env.GOSUMDB && env.GOSUMDB !== 'off' ? [`https://${env.GOSUMDB.split(/[+ ]/)[0]}`] : [];
  const urls = [...(`${env.GOPROXY} ${env.GOSUMDB}`.match(URLS) ?? []), ...checksums];
  return {
    env: { ...env, ...(env.GOPROXY && { GOPROXY: throughProxy(withoutLogins(env.GOPROXY)) }) },
    registries: urls.map((url) => ({ url, downloads: MODULE })),
  };
}

/** Go uses no proxy for the loopback, unless its name ends in a dot. Such an address fits no certificate; a name does. */
function throughProxy(urls: string): string {
  return urls.replace(/(\/\/localhost|http:\/\/127(\.\d+){3})(?=[:/,|]|$)/g, '$&.');
}
