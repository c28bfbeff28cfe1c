import { expect, test } from 'vitest';
import { serviceDeclaration } from '../../src/config/services.ts';
import { fallbackServices } from '../../src/environment/services/fallback.ts';
import { resolveServices } from '../../src/environment/services/resolve.ts';
import { treeWith } from './workflows/support.ts';

const resolve = (...declared) => resolveServices(declared.map((one) => serviceDeclaration.parse(one)));

test.each([
  ['postgres:16.4-alpine', 'postgresql', '16'],
  ['docker.io/bitnami/postgresql:15@sha256:ab', 'postgresql', '15'],
  ['pgvector/pgvector:0.8.0-pg17', 'postgresql', '17', 'without pgvector'],
  ['mysql:8.0.36', 'mysql', '8.0'],
  ['mariadb:11', 'mysql', undefined, 'MySQL stands in'],
  ['redis:alpine', 'redis', undefined],
  ['localhost:5000/valkey/valkey:9.0', 'valkey', '9'],
  ['mongo:7.0', 'mongodb', '7'],
])('%s is %s %s', (image, name, version, caveat) => {
  expect(resolve({ name: 'db', image })).toMatchObject({
    services: [{ toolchains: [{ name, version }], hostNames: ['db'] }],
    unavailable: caveat ? [{ name: 'db', reason: expect.stringContaining(caveat) }] : [],
  });
});

test('what cannot be provided is named', () => {
  const { services, unavailable } = resolve(
    { image: 'rabbitmq:3' },
    { name: 'a', image: 'redis' },
    { name: 'b', image: 'valkey' },
  );
  expect(services.map(({ name }) => name)).toEqual(['a']);
  expect(unavailable).toMatchObject([
    { name: 'rabbitmq', reason: expect.stringContaining('needs the image rabbitmq:3') },
    { name: 'b', reason: 'needs port 6379, which the service a has' },
  ]);
});

test('a service with commands runs those', () => {
  expect(resolve({ name: 'a', run: 'b', ready: 'c' }).services).toMatchObject([
    { name: 'a', run: 'b', ready: 'c', timeout: 60 },
  ]);
});

test.each([
  [{ name: 'a', run: 'b' }, 'ready'],
  [{ image: 'redis', run: 'b' }, 'run'],
  [{ name: 'a', run: 'b', ready: 'c', ports: [1] }, 'ports'],
  [{ image: 'redis', ports: ['all'] }, 'ports'],
])('%j is refused at %s', (service, key) => {
  expect(serviceDeclaration.safeParse(service).error.issues.map(({ path }) => path[0])).toEqual([key]);
});

const COMPOSE = `x-env: &env
  POSTGRES_USER: \${USER:-shop}
services:
  app: {build: .}
  proxy: {image: nginx}
  db:
    image: postgres:\${VERSION-16}
    environment: {<<: *env, POSTGRES_PASSWORD: a$$b}
    ports: [{target: 5432, published: 5544}]
  cache:
    image: redis
    environment: [A=b=c]
    command: redis-server --requirepass "a b"
`;

test("Compose's servers are the fallback, and can be written as configuration", () => {
  const found = fallbackServices(treeWith({ 'docker-compose.yml': COMPOSE }));
  expect(found).toMatchObject([
    {
      name: 'db',
      image: 'postgres:16',
      env: { POSTGRES_USER: 'shop', POSTGRES_PASSWORD: 'a$b' },
      ports: ['5544:5432'],
      line: 6,
    },
    { name: 'cache', env: { A: 'b=c' }, command: ['redis-server', '--requirepass', 'a b'] },
  ]);
  const { services } = resolveServices(found);
  const again = resolve(...services.map(({ written }) => written)).services;
  expect(again.map(({ run }) => run)).toEqual(services.map(({ run }) => run));
});

test.each([
  [
    '.devcontainer/db.compose.yml',
    { '.devcontainer/devcontainer.json': '{\n// "dockerComposeFile": "a",\n"dockerComposeFile": ["db.compose.yml"]}' },
  ],
  ['docker-compose.test.yml', {}],
  ['tests/compose.yaml', {}],
])('%s comes before the usual file', (file, more) => {
  expect(fallbackServices(treeWith({ 'compose.yaml': COMPOSE, [file]: COMPOSE, ...more }))[0].file).toBe(file);
});

test("Compose's variables come from the .env beside it", () => {
  const compose = `services:
  db:
    image: postgres:\${TAG:-15}
    env_file: .env
    environment: ["POSTGRES_DB=\${NAME?Variable not set}"]
`;
  const files = { 'compose.yaml': compose, '.env': 'TAG=17\nNAME="app" # its own\nPOSTGRES_USER=shop\nAPI_KEY=a\n' };
  const [{ image, env }] = fallbackServices(treeWith(files));
  expect([image, env]).toEqual(['postgres:17', { POSTGRES_DB: 'app', POSTGRES_USER: 'shop' }]);
});
