import { expect, test } from 'vitest';
import { NODE_LOCKFILES } from '../../src/ecosystems/node/portable-lockfiles.ts';
import { rewriteUvLock } from '../../src/ecosystems/python/portable-lockfile.ts';

const [MIRROR, PUBLIC, OWN] = ['http://mirror.test/npm/', 'https://public.test/', 'https://own.test/r/'];
const tarball = (registry, name) => `${registry}${name}/-/${name.split('/').at(-1)}-1.0.0.tgz`;
const rewrite = (name, text, before = '', named = {}) =>
  NODE_LOCKFILES[name](text, before, { mirror: MIRROR, standard: PUBLIC, named });

test.each([
  { case: 'goes to the public registry', home: PUBLIC },
  { case: 'goes where most of the lockfile points', had: { b: OWN, c: OWN, d: MIRROR }, home: OWN },
  { case: 'gets back the address that it had', had: { a: PUBLIC, b: OWN, c: OWN }, home: PUBLIC },
  { case: 'goes to the registry that the repository names', named: { '': OWN }, had: { b: PUBLIC }, home: OWN },
  { case: 'stays if the repository names the mirror', named: { '': MIRROR }, home: MIRROR },
  { case: 'stays if the lockfile uses the mirror', had: { b: MIRROR }, home: MIRROR },
  { case: "moves though a scope's registry is the mirror", named: { corp: MIRROR }, home: PUBLIC },
  { case: "moves though a scope's entries are there", had: { '@corp/b': MIRROR }, home: PUBLIC },
  { case: "stays in its scope's registry", name: '@corp/a', named: { corp: MIRROR }, home: MIRROR },
  { case: "stays beside its scope's entries", name: '@corp/a', had: { '@corp/b': MIRROR, c: PUBLIC }, home: MIRROR },
])("a tarball on the server's mirror $case", ({ name = 'a', had = {}, named, home }) => {
  const entry = (name, registry) => `"resolved": "${tarball(registry, name)}",\n`;
  const before = Object.entries(had).map(([name, registry]) => entry(name, registry));
  expect(rewrite('package-lock.json', entry(name, MIRROR), before.join(''), named)).toBe(entry(name, home));
});

test.each([
  ['npm-shrinkwrap.json', (url) => `"resolved": "${url}"`, `"resolved": "${tarball(PUBLIC, '@corp/a')}"`],
  ['yarn.lock', (url) => `  resolved "${url}#0a"`, `  resolved "${tarball(PUBLIC, '@corp/a')}#0a"`],
  [
    'yarn.lock',
    (url) => `__metadata:\n  resolution: "@corp/a@npm:1.0.0::__archiveUrl=${encodeURIComponent(url)}"`,
    '__metadata:\n  resolution: "@corp/a@npm:1.0.0"',
  ],
  ['pnpm-lock.yaml', (url) => `resolution: {integrity: x, tarball: ${url}}`, 'resolution: {integrity: x}'],
  ['bun.lock', (url) => `["@corp/a@1.0.0", "${url}", {}, "x"]`, '["@corp/a@1.0.0", "", {}, "x"]'],
])("%s loses the mirror's address, and keeps any other", (name, entry, expected) => {
  expect(rewrite(name, entry(`${MIRROR}@corp/a/-/@corp/a-1.0.0.tgz`))).toBe(expected);
  const elsewhere = entry(tarball(OWN, '@corp/a'));
  expect(rewrite(name, elsewhere)).toBe(elsewhere);
});

test.each([
  'http://mirror.test/files/a-1.0.0.tgz',
  `${MIRROR}a-1.0.0.tgz`,
  'http://files.mirror.test/npm/@corp/a/-/a-1.0.0.tgz',
])("%s, in a mirror's own layout, becomes the public address of its entry", (url) => {
  const npm = (url) => `    "node_modules/@corp/a": {\n      "version": "1.0.0",\n      "resolved": "${url}",`;
  const yarn = (url) => `\n"@corp/a@^1":\n  version "1.0.0"\n  resolved "${url}#0a"`;
  expect(rewrite('package-lock.json', npm(url))).toBe(npm(tarball(PUBLIC, '@corp/a')));
  expect(rewrite('yarn.lock', yarn(url))).toBe(yarn(tarball(PUBLIC, '@corp/a')));
});

test('uv.lock keeps the entries that it had, and a new package gets the public index', () => {
  const digest = `ab/cd/${'e'.repeat(60)}`;
  const entry = (name, index, folder, more = '') => `[[package]]
name = "${name}"
source = { registry = "${index}" }
sdist = { url = "${folder}/${name}-1.tar.gz", hash = "sha256:1"${more} }
wheels = [
    { url = "${folder}/${name}-1-py3-none-any.whl", hash = "sha256:2"${more} },
]

`;
  const [mirror, standard] = [`${MIRROR}simple`, `${PUBLIC}simple`];
  const indexes = { mirrors: [`${mirror}/`], standard, filesHost: 'files.test' };
  const before = entry('old', standard, 'https://files.test/packages/1', ', size = 3');
  const own = entry('own', OWN, OWN);
  const written = [
    entry('old', mirror, MIRROR),
    own,
    entry('kept', mirror, MIRROR + digest),
    entry('new', mirror, MIRROR),
  ];
  expect(rewriteUvLock(written.join(''), before, indexes)).toBe(
    before +
      own +
      entry('kept', standard, `https://files.test/packages/${digest}`) +
      entry('new', standard, 'https://files.test/packages/TAG/n/new').replace('TAG', 'source').replace('TAG', 'py3'),
  );
  expect(rewriteUvLock(written[3], written[0], indexes)).toBe(written[3]);
});
