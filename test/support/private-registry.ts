import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, writeFiles } from './git-repo.ts';
import { recordingServer, TOKEN } from './registry.ts';

const BASIC = `Basic ${btoa(`operator:${TOKEN}`)}`;
const hash = (name, bytes, encoding) => createHash(name).update(bytes).digest(encoding);

function archive(kind, files) {
  const dir = tempDir();
  writeFiles(dir, files);
  const names = Object.keys(files);
  if (kind === 'tar') return execFileSync('tar', ['-cz', ...names], { cwd: dir });
  const zip = 'import sys, zipfile\nwith zipfile.ZipFile("a.zip", "w") as z: [z.write(name) for name in sys.argv[1:]]';
  execFileSync('python3', ['-c', zip, ...names], { cwd: dir });
  return readFileSync(join(dir, 'a.zip'));
}

/** A registry that serves `files(origin)`, by path, to those who sign in. `otherwise` answers for the other paths. */
export async function privateRegistry(files, tls = undefined, otherwise = async (_path) => undefined) {
  const server = await recordingServer(async ({ url, headers }, response) => {
    if (![`Bearer ${TOKEN}`, BASIC, TOKEN].includes(headers.authorization)) return void response.writeHead(401).end();
    const body = served[decodeURIComponent(url)] ?? (await otherwise(url));
    const type = url.endsWith('/') ? 'text/html' : body?.[0] === '{' ? 'application/json' : 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
  }, tls);
  const served = files(server.origin);
  return { ...server, withLogin: server.origin.replace('//', `//operator:${TOKEN}@`) };
}

/** Under `/npm/`. A scoped package's tarball is listed as Artifactory lists it, and is at the usual address too. */
export function npmPackage(origin, name, scripts = {}, files = {}) {
  const manifest = { name, version: '1.0.0', scripts };
  const tarball = archive('tar', { 'package/package.json': JSON.stringify(manifest), 'package/value': '42', ...files });
  const listed = `/npm/${name}/-/${name}-1.0.0.tgz`;
  const dist = { tarball: origin + listed, integrity: `sha512-${hash('sha512', tarball, 'base64')}` };
  const versions = { '1.0.0': { ...manifest, dist } };
  const time = { '1.0.0': '2020-01-01T00:00:00.000Z' };
  return {
    [`/npm/${name}`]: JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions, time }),
    [listed]: tarball,
    [`/npm/${name}/-/${name.split('/').at(-1)}-1.0.0.tgz`]: tarball,
  };
}

/** Under `/simple/`, with its wheel outside the index. */
export function pythonPackage(name) {
  const info = `${name}-1.0.dist-info`;
  const wheel = archive('zip', {
    [`${name}.py`]: 'value = 42\n',
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/RECORD`]: `${name}.py,,\n${info}/METADATA,,\n${info}/WHEEL,,\n${info}/RECORD,,\n`,
  });
  const file = `${name}-1.0-py3-none-any.whl`;
  return {
    [`/simple/${name.replace('_', '-')}/`]: `<!DOCTYPE html><a href="/files/${file}#sha256=${hash('sha256', wheel, 'hex')}">${file}</a>`,
    [`/files/${file}`]: wheel,
  };
}

/** The module `example.test/answer`, under `/go/`. */
export function goModule() {
  const mod = 'module example.test/answer\n';
  const root = 'example.test/answer@v1.0.0';
  const at = '/go/example.test/answer/@v/v1.0.0';
  return {
    [`${at}.info`]: '{"Version":"v1.0.0"}',
    [`${at}.mod`]: mod,
    [`${at}.zip`]: archive('zip', { [`${root}/go.mod`]: mod, [`${root}/a.go`]: 'package answer\n' }),
  };
}

/** The crate `answer`, in a sparse index under `/index/`. */
export function crate(origin) {
  const bytes = archive('tar', {
    'answer-1.0.0/Cargo.toml': '[package]\nname = "answer"\nversion = "1.0.0"\n',
    'answer-1.0.0/src/lib.rs': '',
  });
  const entry = { name: 'answer', vers: '1.0.0', deps: [], features: {}, cksum: hash('sha256', bytes, 'hex') };
  return {
    '/index/config.json': JSON.stringify({ dl: `${origin}/crates`, 'auth-required': true }),
    '/index/an/sw/answer': JSON.stringify(entry),
    '/crates/answer/1.0.0/download': bytes,
  };
}

/** The parent `example:answer:1`, under `/maven/`. */
export function mavenParent() {
  const coordinates = '<groupId>example</groupId><artifactId>answer</artifactId><version>1</version>';
  const pom = `<project><modelVersion>4.0.0</modelVersion>${coordinates}<packaging>pom</packaging></project>`;
  const at = '/maven/example/answer/1/answer-1.pom';
  return { [at]: pom, [`${at}.sha1`]: hash('sha1', pom, 'hex') };
}
