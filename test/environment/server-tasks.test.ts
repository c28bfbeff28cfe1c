import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { DOCKER_SHIM } from '../../src/environment/sources/steps/docker-shim.ts';
import { tempDir } from '../support/git-repo.ts';
import { CI, found, workflow } from './found.ts';

const UP = 'docker compose up -d db';
const scripts = (more = {}) => ({ 'package.json': { scripts: { test: 'node --test', ...more } } });
const make = (target, ...lines) => ({ Makefile: `${target}:\n${lines.map((line) => `\t${line}\n`).join('')}` });
const COMPOSE = 'services: {db: {image: "postgres:16"}, r: {image: redis}}';

async function read(steps, files) {
  const all = { [CI]: workflow({ ci: steps }), 'compose.yml': COMPOSE, ...scripts(), ...files };
  const { environment, said } = await found(all);
  const checks = environment.checks.filter(({ job }) => job);
  return {
    commands: checks.map(({ command }) => command),
    services: environment.services.map(({ name }) => name),
    hasShim: checks.some(({ prelude }) => prelude.includes(DOCKER_SHIM)),
    said,
  };
}

test.each([
  ['npm run db:up', scripts({ 'db:up': UP })],
  ['make db-up', make('db-up', `@${UP}`, 'until docker compose exec -T db pg_isready; do sleep 1; done')],
  ['make up', { ...make('up', 'npm run db'), ...scripts({ db: UP }) }],
  ['npm run services', { ...make('db', UP), ...scripts({ services: 'make db' }) }],
  ['make -C infra up', { 'infra/Makefile': `up:\n\t${UP}\n`, 'infra/compose.yml': COMPOSE, 'compose.yml': '' }],
  ['just db', { justfile: `db:\n  ${UP}\n` }],
  ['./start-db.sh', { 'start-db.sh': '#!/bin/sh\nset -e\ndocker run -d --name db -p 5432:5432 postgres:16\n' }],
])('%s gives way to the server that it starts', async (step, files) => {
  expect(await read([step, 'npm test'], files)).toMatchObject({
    commands: ['node --test'],
    services: ['db'],
    said: [],
  });
});

test('a task that only stops them is passed over', async () => {
  const { commands } = await read([UP, 'npm test', 'make down'], make('down', 'docker compose down -v'));
  expect(commands).toEqual(['node --test']);
});

test.each([
  ['make test', make('test', UP, 'node --test', 'docker compose down'), ['make test']],
  ['make db-up', make('db-up', UP, 'node migrate.js'), ['make db-up']],
  ['make db-up', make('db-up', UP, 'echo A=1 > .env'), ['make db-up']],
  ['make ci', { Makefile: `include rules.mk\nci: unit\n\t${UP}\n` }, ['make ci']],
  ['npm test', scripts({ pretest: UP }), ['node --test']],
  ['npm run db:up', scripts({ 'db:up': `${UP} && docker compose exec db psql -f a.sql` }), ['psql -f a.sql']],
])('%s with %j does more, and runs beside the server', async (step, files, commands) => {
  const result = await read([step], files);
  expect(result).toMatchObject({ commands, services: ['db'], said: [] });
  if (step.startsWith('make')) expect(result.hasShim).toBe(true);
});

test.each([
  ['runs its tests in a container', [UP, 'docker compose run app npm test']],
  ['waits for what only Docker can say', [UP, 'until docker ps | grep healthy; do sleep 1; done', 'node --test']],
])('a task that %s gets no shim', async (_, lines) => {
  expect(await read(['make test'], make('test', ...lines))).toMatchObject({
    commands: ['make test'],
    hasShim: false,
  });
});

test('tasks that call each other in a circle end', async () => {
  const files = { ...make('up', UP, ...Array(9).fill('npm run up')), ...scripts({ up: 'make up && npm run up' }) };
  expect((await read(['make up', 'npm test'], files)).commands).toContain('node --test');
});

test.each([
  ['docker compose -f a.yml --profile=ci up -d db', 0, ''],
  ['docker-compose down -v', 0, ''],
  ['docker run -itd postgres', 0, ''],
  ['docker compose exec -T psql psql -c a', 0, '-c a\n'],
  ['docker compose up --exit-code-from app', 127, ''],
  ['docker compose run app npm test', 127, ''],
  ['docker compose run app pytest -d', 127, ''],
  ['docker compose exec app npm test', 127, ''],
  ['docker build .', 127, ''],
])('the shim ends %s with %i', (command, status, stdout) => {
  const script = `${DOCKER_SHIM} && printf '#!/bin/sh\\necho "$@"' > psql && chmod +x psql && PATH=$PWD:$PATH && ${command}`;
  const home = tempDir();
  const options = { cwd: home, env: { HOME: home, PATH: process.env.PATH }, encoding: 'utf8' } as const;
  expect(spawnSync('bash', ['-c', script], options)).toMatchObject({ status, stdout });
});

test('a service that Compose would build is named, and one that the step does not start is not', async () => {
  const files = { 'compose.yml': 'services: {db: {image: "postgres:16"}, app: {build: .}}' };
  expect((await read(['docker compose up -d', 'npm test'], files)).said).toEqual([
    expect.stringMatching(/app is built from a Dockerfile/),
  ]);
  expect((await read([UP, 'npm test'], files)).said).toEqual([]);
});
