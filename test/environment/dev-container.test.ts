import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fallbackServices } from '../../src/environment/services/fallback.ts';
import { imageToolchain } from '../../src/environment/sources/images.ts';
import { readVersionFiles } from '../../src/environment/sources/version-files.ts';
import { mergeRequests } from '../../src/environment/toolchains/needs.ts';
import { CI, found, workflow } from './found.ts';
import { treeWith } from './workflows/support.ts';

const FILE = '.devcontainer/devcontainer.json';
const IMAGES = 'mcr.microsoft.com/devcontainers';
const withSettings = (settings, files = {}) => treeWith({ [FILE]: JSON.stringify(settings), ...files });

test.each([
  [`${IMAGES}/javascript-node:22`, 'node', '22'],
  [`${IMAGES}/typescript-node:1.1.3-20-bookworm`, 'node', '20'],
  [`${IMAGES}/typescript-node:1-bookworm`, 'node', undefined],
  [`${IMAGES}/python:1-3.12-bullseye`, 'python', '3.12'],
  [`${IMAGES}/go:1.2-bookworm`, 'go', undefined],
  [`${IMAGES}/go:1-1.22`, 'go', '1.22'],
  [`${IMAGES}/java:1-21`, 'java', '21'],
  [`${IMAGES}/ruby:1-3.3`, 'ruby', '3.3'],
  [`${IMAGES}/rust:1-1-bookworm`, 'rust', undefined],
  [`${IMAGES}/base:ubuntu-22.04`, undefined, undefined],
  ['node:22.3-slim', 'node', '22.3'],
])('%s is %s %s', (image, name, version) => {
  expect(imageToolchain(image)).toEqual(name && { name, version });
});

const node = (version) => ({ features: { 'ghcr.io/devcontainers/features/node:1': version } });
const engines = (range) => ({ 'package.json': JSON.stringify({ engines: { node: range } }) });

test.each([
  [{}, {}, '22'],
  [{}, { '.nvmrc': '18' }, '18'],
  [{}, engines('>=18'), '22'],
  [{}, engines('>=24'), '>=24'],
  [node({ version: '20' }), {}, '20'],
  [node(20), {}, '20'],
  [node({ version: 'none' }), {}, '22'],
])('in an image of Node 22 with %j and %j, the version is %s', (settings, files, version) => {
  const tree = withSettings({ image: `${IMAGES}/javascript-node:22`, ...settings }, files);
  const [{ constraints }] = mergeRequests([{ name: 'node' }, ...readVersionFiles(tree, [''])]);
  expect(constraints[0].written).toBe(version);
});

test('the file may have comments and trailing commas, and asks for nothing that no project uses', () => {
  const text = '{ /* "image": "node:1", */\n"name": "a // b,}",\n\t"image": "node:22", // c\n}';
  expect(readVersionFiles(treeWith({ [FILE]: text }), [''])).toEqual([
    { name: 'node', version: '22', from: { path: FILE, line: 3 }, versionOnly: true },
  ]);
});

test.each([
  ['ghcr.io/itsmechlark/features/postgresql:1', {}, {}, ['postgresql:latest']],
  ['ghcr.io/itsmechlark/features/redis-server:1', { version: '7' }, {}, ['redis:7']],
  ['ghcr.io/robbert229/devcontainer-features/postgresql-client:1', {}, {}, []],
  ['a/postgresql', {}, { 'compose.yml': { services: { db: { image: 'postgres:15' } } } }, ['postgres:15']],
  ['a/postgresql', {}, { 'compose.yml': { services: { r: { image: 'redis' } } } }, ['redis', 'postgresql:latest']],
])('the feature %s with %j and %j gives the servers %j', (id, options, files, images) => {
  const tree = withSettings({ features: { [id]: options } }, files);
  expect(fallbackServices(tree).map(({ image }) => image)).toEqual(images);
});

test('no file crashes or holds up the reader', () => {
  const piece = fc.constantFrom('"', '\\', '\\"', '/*', '//', ',', ' ', '[', '{"a":', '\n', 'a');
  const text = fc.oneof(
    fc.tuple(piece, piece).map(([first, repeated]) => first + repeated.repeat(99_000 / repeated.length)),
    fc
      .dictionary(fc.constantFrom('image', 'features', 'dockerComposeFile'), fc.jsonValue())
      .map((value) => JSON.stringify(value)),
  );
  const holds = fc.property(text, (written) => {
    const tree = treeWith({ [FILE]: written });
    expect([readVersionFiles(tree, ['']), fallbackServices(tree)]).toEqual([[], []]);
  });
  fc.assert(holds, { seed: 15, numRuns: 60 });
});

test("its version does not count where a workflow runs the tests, with its runner's", async () => {
  const files = { [FILE]: { image: `${IMAGES}/javascript-node:18` }, 'package.json': { scripts: { test: 'jest' } } };
  const versions = async (more) =>
    (await found({ ...files, ...more })).environment.toolchains.map(({ version }) => version);
  expect(await versions({})).toContain('18');
  expect(await versions({ [CI]: workflow({ ci: ['npm test'] }) })).not.toContain('18');
});
