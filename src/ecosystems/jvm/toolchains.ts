import semver from 'semver';
import { quote } from '../../text/quote.ts';
import { atLeast, plainVersionFile, type StatedVersion, stated, type ToolchainSupport } from '../shared/toolchains.ts';

/** The first Gradle that runs on each Java, the newest first. */
const GRADLE_SUPPORT: [gradle: string, java: number][] = [
  ['9.1.0', 25],
  ['8.14.0', 24],
  ['8.10.0', 23],
  ['8.8.0', 22],
  ['8.5.0', 21],
  ['7.3.0', 17],
  ['5.0.0', 11],
  ['2.0.0', 8],
];

/** Adds the authorities in a PEM file to a key store. `keytool` would take a process for each. */
const TRUST = `import java.io.*; import java.security.*; import java.security.cert.CertificateFactory;
class Trust { public static void main(String[] paths) throws Exception {
  char[] password = "changeit".toCharArray();
  KeyStore store = KeyStore.getInstance("JKS");
  store.load(new FileInputStream(paths[0]), password);
  for (java.security.cert.Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(new FileInputStream(paths[1])))
    store.setCertificateEntry("host-" + store.size(), one);
  try (OutputStream out = new FileOutputStream(paths[0])) { store.store(out, password); }
} }`;

/** A JDK trusts only its own store, which lacks the authority of the operator's mirror. Java 8 has another layout. */
const FINISH_JDK = `[ -e lib/jvm ] || ln -s .. lib/jvm
[ -e lib/jvm/lib/security/cacerts ] || ln -s ../jre/lib/security lib/security
if [ -n "$AUTHORITIES" ]; then
  echo ${quote(TRUST)} >~/Trust.java
  bin/javac ~/Trust.java && bin/java -cp ~ Trust lib/jvm/lib/security/cacerts "$AUTHORITIES"
fi`;

/** Only the major counts, since vendors number their builds differently: `temurin-21.0.2+13`, `21.0.2-tem`, `1.8`. */
function javaMajor(version: string): string {
  if (/^[<>=^~]/.test(version)) return version;
  return /(?:^|[a-z]-?)(?:1\.(?=[5-9]\b))?(\d+)/.exec(version.replace(/^(open|oracle)\w*64-/, ''))?.[1] ?? version;
}

const leastJava = (version: string) => atLeast(javaMajor(version));

/** The enforcer reads a bare version as a minimum, and writes a range as an interval: `[17,22)`. */
function enforcedRange(written: string): string {
  const [, open, low = '', comma, high = '', close] = /^([[(])([\d.]*)(,?) ?([\d.]*)([\])])$/.exec(written) ?? [];
  if (!open) return atLeast(written);
  if (!comma) return low;
  return [low && atLeast(low), high && `${close === ']' ? '<=' : '<'}${high}`].join(' ').trim();
}

function readPom(written: string): StatedVersion[] {
  const text = written.replace(/<!--[\s\S]*?(-->|$)/g, (comment) => comment.replace(/[^\n]+/g, ''));
  const enforced = (rule: string) => new RegExp(`<${rule}>[\\s\\S]{0,300}?<version>([\\d.,[\\]() ]{1,40})<`);
  const levels = [
    'maven\\.compiler\\.release',
    'release',
    'java\\.version',
    'maven\\.compiler\\.(?:source|target)',
    'source',
  ];
  return [
    ...stated('java', text, enforced('requireJavaVersion'), (range) =>
      enforcedRange(range.replace(/\b1\.(?=[5-9])/g, '')),
    ),
    ...levels.flatMap((tag) => stated('java', text, new RegExp(`<${tag}>((?:1\\.)?\\d{1,2})<`), leastJava)),
    ...stated('maven', text, enforced('requireMavenVersion'), enforcedRange),
  ];
}

function readGradleWrapper(text: string): StatedVersion[] {
  return stated('gradle', text, /^distributionUrl[^\n]{0,300}\/gradle-(\d+(?:\.\d+){1,2})-/m).flatMap((gradle) => {
    const version = semver.coerce(gradle.version) ?? '0.0.0';
    const newest = GRADLE_SUPPORT.find(([least]) => semver.gte(version, least))?.[1] ?? 8;
    const range = semver.gte(version, '9.1.0') ? '>=17' : `>=${semver.gte(version, '9.0.0') ? 17 : 8} <=${newest}`;
    return [gradle, { name: 'java', version: range, line: gradle.line }];
  });
}

export const toolchains: ToolchainSupport = {
  provides: [
    {
      name: 'java',
      aliases: ['jdk', 'openjdk'],
      programs: ['java', 'javac', 'mvnw', 'gradlew'],
      debian: /^(default|openjdk-\d+)-j(dk|re)(-headless)?$/,
      probe: `java -version 2>&1 | sed 's/"1\\./"/' && command -v javac >/dev/null`,
      normalize: javaMajor,
      preferred: '21',
      installations: '/usr/lib/jvm/*',
      env: (prefix) => ({ JAVA_HOME: prefix }),
      conda: { packages: ['openjdk'], finish: FINISH_JDK, home: 'lib/jvm' },
    },
    {
      name: 'maven',
      reportedAs: 'mvn',
      programs: ['mvn'],
      debian: /^maven$/,
      probe: 'mvn --version',
      needs: ['java'],
      preferred: '3',
      // Debian 12 has 3.8, which many plugins refuse and which does not read MAVEN_ARGS.
      onRunners: '>=3.9',
      conda: { packages: ['maven'], withoutDependencies: true },
    },
    {
      name: 'gradle',
      programs: ['gradle'],
      probe: 'gradle --version',
      needs: ['java'],
      preferred: '8',
      conda: { packages: ['gradle'], withoutDependencies: true },
    },
  ],
  versionFiles: [
    plainVersionFile('java', /^\.java-version$/),
    {
      path: /^\.sdkmanrc$/,
      read: (text) =>
        ['java', 'maven', 'gradle'].flatMap((name) =>
          stated(name, text, new RegExp(`^[ \\t]*${name}[ \\t]*=[ \\t]*([^\\s#]+)`, 'm')),
        ),
    },
    {
      path: /^\.mvn\/wrapper\/maven-wrapper\.properties$/,
      read: (text) => stated('maven', text, /^distributionUrl[^\n]{0,300}\/apache-maven-(\d+\.\d+\.\d+)/m),
    },
    { path: /^pom\.xml$/, read: readPom },
    {
      path: /^build\.gradle(\.kts)?$/,
      read: (text) => [
        ...stated('java', text, /^[^\n/]{0,200}(?:JavaLanguageVersion\.of|jvmToolchain)\(["']?(\d+)/m),
        ...stated(
          'java',
          text,
          /^[^\n/]{0,200}sourceCompatibility[ =]{1,5}(?:JavaVersion\.VERSION_|["'])?(?:1[._])?(\d+)/m,
          atLeast,
        ),
      ],
    },
    { path: /^gradle\/wrapper\/gradle-wrapper\.properties$/, read: readGradleWrapper },
  ],
};
