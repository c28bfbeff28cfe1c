import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { environmentFiles, readTree } from '../../src/environment/read-tree.ts';
import { fallbackServices } from '../../src/environment/services/fallback.ts';
import { ComposeReader } from '../../src/environment/sources/compose.ts';
import { readWorkflows } from '../../src/environment/sources/workflows/read.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';
import { found } from './found.ts';
import { CI, treeWith, workflow } from './workflows/support.ts';

const compose = (services, more = {}) => stringify({ ...more, services });
const REDIS = compose({ r: { image: 'redis:7' } });
const PORTS = compose({ r: { ports: ['6390:6379'] } });
const NODE = '{"scripts":{"test":"node --test"}}';
const list = (services) => services.map(({ name, image, ports = [] }) => [name, image, ...ports].join(' ').trim());
const range = (length) => Array.from({ length }, (_, index) => index);

const TWO = { 'compose.yml': REDIS, 'compose.ci.yml': PORTS };
const action = (inputs, uses = 'hoverkraft-tech/compose-action@v2') => ({ uses, with: inputs });

test.each([
  ['docker compose -f compose.yml -f compose.ci.yml up -d --wait', TWO],
  ['docker-compose --file=compose.yml --file=$GITHUB_WORKSPACE/compose.ci.yml up -d', TWO],
  [{ run: 'docker compose up -d', env: { COMPOSE_FILE: 'compose.yml:compose.ci.yml' } }, TWO],
  ['docker compose up -d', { 'compose.yml': REDIS, 'compose.override.yml': PORTS }],
  ['cd a && docker compose up -d', { 'a/docker-compose.yml': REDIS, 'a/docker-compose.override.yml': PORTS }],
  [
    'docker compose --env-file ci.env up -d',
    { 'compose.yml': compose({ r: { image: 'redis:7', ports: ['$P:6379'] } }), 'ci.env': 'P=6390', '.env': 'P=1' },
  ],
  [
    'docker compose up -d app',
    {
      'compose.yml': compose({
        app: { build: '.', depends_on: { r: { condition: 'service_healthy' } } },
        r: { image: 'redis:7', ports: ['6390:6379'] },
        db: { image: 'postgres' },
      }),
    },
  ],
  [action({ 'compose-file': './compose.yml\n./compose.ci.yml\n' }), TWO],
  [action({ cwd: 'a' }), { 'a/compose.yml': REDIS, 'a/compose.override.yml': PORTS }],
  [
    action({ services: 'r' }, 'isbang/compose-action@v1'),
    { 'compose.yml': compose({ db: { image: 'mysql' }, r: { image: 'redis:7' } }), 'compose.override.yml': PORTS },
  ],
])('%j starts the server on its port', async (step, files) => {
  const { jobs, leftOut } = await readWorkflows(treeWith({ [CI]: workflow([step, 'npm test']), ...files }));
  const built = String(step).endsWith(' app') ? ['app'] : [];
  expect([list(jobs[0].services), leftOut]).toEqual([['r redis:7 6390:6379', ...built], []]);
});

test('files that are named take no override file', async () => {
  const ci = workflow(['docker compose -f compose.yml up -d']);
  const { jobs } = await readWorkflows(treeWith({ [CI]: ci, 'compose.yml': REDIS, 'compose.override.yml': PORTS }));
  expect(list(jobs[0].services)).toEqual(['r redis:7']);
});

test('an action that runs its tests in a container is named', async () => {
  const step = action({ 'test-container': 'r', 'test-command': 'npm test' }, 'adambirds/docker-compose-action@v1');
  expect(await readWorkflows(treeWith({ [CI]: workflow([step]), 'compose.yml': REDIS }))).toMatchObject({
    leftOut: [{ reason: 'needs Docker', looksLikeCheck: true }],
  });
});

test.each([
  ['an override file', { 'compose.yml': REDIS, 'compose.override.yml': PORTS }, ['r redis:7 6390:6379']],
  ['a file for CI on top of the usual one', TWO, ['r redis:7 6390:6379']],
  ['a file for CI that stands alone', { ...TWO, 'compose.ci.yml': compose({ d: { image: 'mongo' } }) }, ['d mongo']],
  ['docker/', { 'docker/docker-compose.yml': REDIS }, ['r redis:7']],
  ["a project's folder", { 'backend/package.json': NODE, 'backend/docker-compose.yml': REDIS }, ['r redis:7']],
  ['a sample', { 'examples/a/package.json': NODE, 'examples/a/compose.yml': REDIS }, []],
])('with no workflow, the services of %s', async (_, files, services) => {
  const { environment } = await found({ 'package.json': NODE, ...files });
  expect(list(environment.services.map(({ written }) => written))).toEqual(services);
});

test('files of any name are read for `include`, `extends` and `env_file`, each from its own folder', async () => {
  const repo = gitRepo({
    'compose.yml': compose(
      { r: { extends: { file: 'infra/r.yml', service: 'cache' }, environment: { B: 'own' } } },
      { include: ['infra/all.yml'] },
    ),
    'infra/all.yml': stringify({ include: [{ path: ['db/a.yml', 'db/b.yml'] }] }),
    'infra/db/a.yml': compose({ db: { image: 'postgres:$TAG', env_file: [{ path: 'db.env' }] } }),
    'infra/db/b.yml': compose({ db: { ports: ['5544:5432'] } }),
    'infra/db/.env': 'TAG=16',
    'infra/db/db.env': 'POSTGRES_USER=shop\nKEY=a',
    'infra/r.yml': compose({
      any: { image: 'redis:7', environment: { A: 'a', B: 'b' } },
      cache: { extends: 'any', command: '--port 1' },
    }),
    'infra/other.yml': REDIS,
  });
  const tree = await readTree(new Repository(join(repo.dir, '.git')), repo.base);
  expect(fallbackServices(tree).map(({ line, ...service }) => service)).toEqual([
    {
      name: 'db',
      image: 'postgres:16',
      env: { POSTGRES_USER: 'shop' },
      ports: ['5544:5432'],
      command: [],
      file: 'infra/db/a.yml',
    },
    {
      name: 'r',
      image: 'redis:7',
      env: { A: 'a', B: 'own' },
      ports: [],
      command: ['--port', '1'],
      file: 'infra/r.yml',
    },
  ]);
  expect(tree.paths.filter((path) => !environmentFiles(tree).includes(path))).toEqual(['infra/other.yml']);
});

/** A tree that counts the characters which are read from it. */
function counting(files) {
  const tree = treeWith(files);
  const text = tree.text.bind(tree);
  const read = { characters: 0 };
  tree.text = (path) => {
    read.characters += 1 + text(path).length;
    return text(path);
  };
  return { tree, read };
}

test('the work on a large file is bounded, however many steps name it', () => {
  const { tree, read } = counting({ 'compose.yml': `${REDIS}# ${'a'.repeat(400_000)}` });
  const reader = new ComposeReader(tree);
  const sizes = range(1000).map((n) => reader.project(['compose.yml'], `${n}.env`).length);
  expect([sizes[0], sizes.at(-1)]).toEqual([1, 0]);
  expect(read.characters).toBeLessThan(4_000_000);
});

test('no circle of `include` or `extends`, and no value, crashes or holds up the reader', () => {
  const NAMES = ['compose.yml', 'a.yml', 'b.yml', 'c.yml'];
  const path = fc.constantFrom(...NAMES, './a.yml', '../a.yml', '/', '', '$A');
  const name = fc.constantFrom('a', 'b', 'constructor', '__proto__');
  const orAnything = (usual) => fc.oneof({ weight: 8, arbitrary: usual }, fc.jsonValue({ maxDepth: 1 }));
  const service = fc.record(
    {
      image: orAnything(fc.constant('redis')),
      extends: orAnything(fc.oneof(name, fc.record({ file: path, service: name }))),
      depends_on: orAnything(fc.array(name)),
      env_file: orAnything(path),
      ports: orAnything(fc.array(fc.nat())),
    },
    { requiredKeys: [] },
  );
  const file = fc.record({
    include: orAnything(fc.array(fc.oneof(path, fc.record({ path: fc.array(path) })), { maxLength: 20 })),
    services: orAnything(fc.dictionary(name, service)),
  });
  let withServers = 0;
  const holds = fc.property(fc.array(file, { minLength: 4, maxLength: 4 }), (all) => {
    const { tree, read } = counting(Object.fromEntries(all.map((one, index) => [NAMES[index], one])));
    if (fallbackServices(tree).length > 0) withServers++;
    // Far below the reader's limit, at which it would give up.
    expect(read.characters).toBeLessThan(50_000);
  });
  fc.assert(holds, { seed: 15, numRuns: 100 });
  expect(withServers).toBeGreaterThan(50);
});
