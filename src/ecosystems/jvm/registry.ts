import { homedir } from 'node:os';
import { join } from 'node:path';
import { XMLBuilder, XMLParser } from 'fast-xml-parser';
import { parsedTable, table, text } from '../shared/host.ts';
import { basicLogin, type Login, type RegistrySettings, unusedLoginHint } from '../shared/registries.ts';

/** Metadata, or `artifact/version/artifact-…`. */
const ARTIFACT = /(^|\/)(maven-metadata\.xml(\.\w+)?|([^/]+)\/[^/]+\/\4-[^/]+\.\w+)$/;
const SECRET_NAME = /pass|pwd|token|secret|key|credential|login|auth/i;

const javaProperty = (name: string) => `java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *${name} = //p'`;

/**
 * Java trusts only its key store. If the proxy ends TLS, a copy of the store gets the bundle's first authority, the
 * proxy's.
 */
const TRUST_PROXY = `if [ -n "$PROXY_CA_BUNDLE" ]; then
  store="$(mktemp -d)/cacerts"
  cat "$(${javaProperty('java.home')})/lib/security/cacerts" >"$store"
  keytool -importcert -noprompt -alias patchproof -file "$PROXY_CA_BUNDLE" -keystore "$store" -storepass changeit >/dev/null 2>&1
  export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djavax.net.ssl.trustStore=$store -Djavax.net.ssl.trustStorePassword=changeit"
fi`;

/**
 * A proxy on the host's loopback has a password, which Maven reads only from its settings. There Java also takes the
 * operator's home for its own, so Maven is led to these settings, and keeps the local repository that checks will use.
 */
const SIGN_IN_TO_PROXY = `if [[ $http_proxy =~ ^http://(sandbox):(.+)@(127.0.0.1):([0-9]+)$ ]]; then
  proxy=$(printf '<username>%s</username><password>%s</password><host>%s</host><port>%s</port>' "\${BASH_REMATCH[@]:1}")
  proxies="<proxy><id>http</id>$proxy</proxy><proxy><id>https</id><protocol>https</protocol>$proxy</proxy>"
  settings=$(mktemp)
  sed "s#</settings>#<proxies>$proxies</proxies>&#" ~/.m2/settings.xml >"$settings" && ln -sf "$settings" ~/.m2/settings.xml
  export MAVEN_OPTS="-Duser.home=$HOME -Dmaven.repo.local=$(${javaProperty('user.home')})/.m2/repository $MAVEN_OPTS"
fi`;

/** Gradle uses the build's own repositories, whose host may have a credential for another ecosystem. */
export async function gradleSettings(): Promise<Partial<RegistrySettings>> {
  return { prelude: [TRUST_PROXY] };
}

/** The host's `settings.xml`, without its servers, proxies and secret properties. */
export async function mavenSettings(): Promise<Partial<RegistrySettings>> {
  const expand = (_tag: string, value: string) =>
    value.replace(/\$\{env\.(\w+)\}/g, (_, name) => process.env[name] ?? '');
  const parser = new XMLParser({ parseTagValue: false, tagValueProcessor: expand });
  const file = parsedTable(await text(join(homedir(), '.m2/settings.xml')), (xml) => parser.parse(xml));
  if (!file.settings) return { prelude: [TRUST_PROXY] };
  const { servers, mirrors, profiles, activeProfiles, pluginGroups } = table.parse(file.settings);
  const logins = new Map(children(servers, 'server').map((server) => [server.id, loginIn(server)]));
  const repositories = [
    ...children(mirrors, 'mirror'),
    ...children(profiles, 'profile').flatMap(({ repositories, pluginRepositories }) => [
      ...children(repositories, 'repository'),
      ...children(pluginRepositories, 'pluginRepository'),
    ]),
  ];
  const secrets = [...logins.values()].flatMap((login) => login?.password ?? login?.token ?? []);
  const profile = children(profiles, 'profile').map((one) => ({
    ...one,
    properties: withoutSecrets(one.properties, secrets),
  }));
  const settings = { mirrors, profiles: { profile }, activeProfiles, pluginGroups };
  const remedy = "Name a repository with that id in a profile of the server's ~/.m2/settings.xml.";
  return {
    files: { '.m2/settings.xml': new XMLBuilder().build({ settings }) },
    registries: repositories.map(({ id, url }) => ({ url: String(url), downloads: ARTIFACT, login: logins.get(id) })),
    prelude: [TRUST_PROXY, SIGN_IN_TO_PROXY],
    hints: [...logins].flatMap(([id, login]) =>
      login && !repositories.some((one) => one.id === id) ? unusedLoginHint(String(id), remedy) : [],
    ),
  };
}

function children(parent: unknown, name: string): Record<string, unknown>[] {
  return [table.parse(parent)[name] ?? []].flat().map((child) => table.parse(child));
}

function loginIn({ username = '', password, configuration }: Record<string, unknown>): Login | undefined {
  if (password) return basicLogin(String(username), String(password));
  const headers = children(table.parse(configuration).httpHeaders, 'property').map(
    ({ name, value }) => [String(name).toLowerCase(), String(value)] as const,
  );
  const token = headers.find(([name]) => SECRET_NAME.test(name))?.[1].replace(/^\w+ /, '');
  return headers.length > 0 ? { headers: Object.fromEntries(headers), token } : undefined;
}

/** A profile's properties often hold what plugins sign or publish with. */
function withoutSecrets(properties: unknown, secrets: string[]): Record<string, unknown> {
  const entries = Object.entries(table.parse(properties));
  return Object.fromEntries(
    entries.filter(([name, value]) => !SECRET_NAME.test(name) && !secrets.includes(String(value))),
  );
}
