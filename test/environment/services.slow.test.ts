import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { repositoryConfig } from '../../src/config/repository.ts';
import { serviceDeclaration } from '../../src/config/services.ts';
import { resolveServices } from '../../src/environment/services/resolve.ts';
import { withServices } from '../../src/environment/services.ts';
import { Session } from '../../src/environment/session.ts';
import { provideToolchains } from '../../src/environment/toolchains.ts';
import { gitRepo } from '../support/git-repo.ts';
import { openExecutionHost } from '../verify/verifier-setup.ts';

const PASSWORD = `it's "$(a)"`;
const mongo = (code) => `node -e "
const client = new (require('mongodb').MongoClient)('mongodb://db/shop?replicaSet=rs&authSource=admin', { auth: { username: 'root', password: process.env.PASSWORD } });
const items = client.db().collection('items');
${code}.then(console.log).finally(() => client.close())"`;

/** `write` and `read` are separate commands, as a migration and the tests are. */
const SERVERS = [
  {
    image: 'postgres:16',
    env: {
      POSTGRES_USER: 'shop',
      POSTGRES_PASSWORD: PASSWORD,
      POSTGRES_DB: 'shop test',
      POSTGRES_HOST_AUTH_METHOD: 'md5',
    },
    ports: ['5433:5432'],
    command: ['postgres', '-c', 'max_connections=42'],
    write: `PGPASSWORD=$PASSWORD psql -h localhost -p 5433 'shop test' -c "create table t as select current_setting('max_connections')"`,
    read: `PGPASSWORD=$PASSWORD psql -h db -p 5432 'shop test' -Atc 'table t'`,
  },
  {
    image: 'acme/postgres-ssl:16',
    write: "PGSSLMODE=require psql -h db -c 'create table t as select 42'",
    read: "PGSSLMODE=require psql -h db -Atc 'table t'",
  },
  {
    image: 'postgres:9.6',
    write: "psql -h db -c 'create table t as select 42'",
    read: "psql -h db -Atc 'table t'",
  },
  {
    image: 'mysql:8.4',
    env: { MYSQL_ROOT_PASSWORD: 'root', MYSQL_USER: 'shop', MYSQL_PASSWORD: PASSWORD, MYSQL_DATABASE: 'shop' },
    command: ['--max-connections=42', '--of-another-version'],
    write: `MYSQL_PWD=$PASSWORD mysql -h db -u shop shop -e 'create table t as select @@max_connections as n'`,
    read: `MYSQL_PWD=root mysql -u root -Ne 'select n from shop.t'`,
  },
  {
    image: 'mariadb:11',
    env: { MARIADB_DATABASE: 'shop' },
    write: "mysql -u root shop -e 'create table t as select 40 + @@lock_wait_timeout as n'",
    read: "mysql -u root -Ne 'select n from shop.t'",
  },
  {
    image: 'redis:7',
    command: ['redis-server', '/etc/redis.conf', '--requirepass', PASSWORD, '--appendonly', 'yes'],
    write: 'REDISCLI_AUTH=$PASSWORD redis-cli -h db set n 42',
    read: '! redis-cli -e get n && REDISCLI_AUTH=$PASSWORD redis-cli get n',
  },
  {
    image: 'valkey/valkey',
    ports: ['7000:6379'],
    write: 'valkey-cli -p 7000 ping',
    read: 'valkey-cli -h db incrby n 42',
  },
  {
    image: 'mongo:8',
    env: { MONGO_INITDB_ROOT_USERNAME: 'root', MONGO_INITDB_ROOT_PASSWORD: PASSWORD },
    command: ['--replSet', 'rs'],
    driver: 'mongodb@6',
    write: mongo('items.insertOne({ n: 42 })'),
    read: mongo('items.findOne().then(({ n }) => String(n))'),
  },
];

test.each(SERVERS)(
  '$image runs in the sandbox, and keeps its data for the next step',
  async ({ write, read, driver, ...declared }) => {
    const executionHost = { ...(await openExecutionHost()), fetchesToolchains: true };
    const workspace = await gitRepo({ a: '' }).workspace();
    const signal = new AbortController().signal;
    const session = new Session({ executionHost, workspace, config: repositoryConfig.parse({}), scope: 'a/a', signal });
    onTestFinished(() => session.close());
    const { services } = resolveServices([serviceDeclaration.parse({ name: 'db', ...declared })]);
    const [{ toolchains, hostNames }] = services;
    const host = await provideToolchains(session, toolchains);
    await session.inEmptyFolders(async (folders) => {
      if (driver) execFileSync('npm', ['install', '--prefix', folders.dir, driver]);
      const run = (script) =>
        executionHost.sandbox.run({
          folders: { ...folders, readable: host.readable, hostNames },
          env: { ...host.env, PATH: host.path, PASSWORD },
          script: withServices(services, script),
          timeoutMs: 300_000,
        });
      const written = await run(write);
      expect(written.exitCode, written.output).toBe(0);
      const second = await run(read);
      expect(second.output).toMatch(/^42\n$/m);
    });
  },
);
