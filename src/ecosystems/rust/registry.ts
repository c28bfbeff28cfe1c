import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { parsedTable, table, text, URLS, variables } from '../shared/host.ts';
import {
  PLACEHOLDER_TOKEN,
  type Registry,
  type RegistrySettings,
  tokenLogin,
  unusedLoginHint,
} from '../shared/registries.ts';

/** The files of a sparse index, where a crate's folders repeat the start of its name. */
const INDEX_FILE = /^(config\.json|[12]\/[\w-]{1,2}|3\/(.)\/\2[\w-]{2}|(..)\/(..)\/\3\4[\w-]*)$/;
const CRATE = /\/\d+\.\d+\.\d[^/]*(\/download)?$|\.crate$/;

/** The host's registries and source replacements, from Cargo's files and variables. */
export async function cargoSettings(): Promise<Partial<RegistrySettings>> {
  const home = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  const read = async (name: string) => parsedTable(await text(join(home, name)), parseToml);
  const [settings, credentials] = await Promise.all([read('config.toml'), read('credentials.toml')]);
  const stem = (name: string) => `CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}`;
  const entries = (file: Record<string, unknown>) =>
    Object.entries(table.parse(file.registries)).map(([name, entry]) => ({ name, entry: table.parse(entry) }));

  // Every setting, by its variable's name. The default registry's token serves only to publish, so it is left out.
  const values: Record<string, string> = {};
  for (const { name, entry } of [...entries(settings), ...entries(credentials)]) {
    for (const key of ['index', 'token'])
      if (entry[key]) values[`${stem(name)}_${key.toUpperCase()}`] = String(entry[key]);
  }
  const env = variables(/^CARGO_REGISTRIES_\w+_(INDEX|PROTOCOL|TOKEN)$/);
  Object.assign(values, env);

  const registries: Registry[] = [];
  const hints: string[] = [];
  const registry = (url: string) => ({ url, downloads: INDEX_FILE, files: CRATE });
  for (const [variable, token] of Object.entries(values).filter(([name]) => name.endsWith('_TOKEN'))) {
    const index = variable.replace(/TOKEN$/, 'INDEX');
    const url = values[index]?.match(URLS)?.[0];
    if (url) registries.push({ ...registry(url), login: tokenLogin(token) });
    else hints.push(unusedLoginHint(variable, `Set ${index} on the server.`));
    // Cargo asks for a token before it downloads from an index that says `auth-required`.
    env[variable] = PLACEHOLDER_TOKEN;
  }
  const config = stringifyToml({
    source: table.parse(settings.source),
    registries: Object.fromEntries(
      entries(settings).map(({ name, entry: { index, protocol } }) => [name, { index, protocol }]),
    ),
    registry: { 'global-credential-providers': ['cargo:token'] },
  });
  const addresses = [config, ...Object.values(env)].join(' ');
  const named = (addresses.match(URLS) ?? []).map((url) => ({
    ...registry(url),
    git: !addresses.includes(`sparse+${url}`),
  }));
  return { env, hints, lasting: { '.cargo/config.toml': config }, registries: [...registries, ...named] };
}
