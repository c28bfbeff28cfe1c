import { splitWords } from '../../ecosystems/shared/actions.ts';
import { quote } from '../../text/quote.ts';
import { firstSet, type ServerKind } from './server.ts';

/** Nothing has to outlive the machine, and the sandbox's memory is counted. */
const SETTINGS = ['fsync=off', 'full_page_writes=off', 'listen_addresses=127.0.0.1', 'max_wal_size=128MB'];
/** Settings that name the container's files or libraries. */
const OF_THE_CONTAINER = /^(ssl|port|listen_addresses|\w+_(file|directory|directories|libraries))\b/;
const MAKE_CERTIFICATE =
  '$as openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout "$data/new/server.key" -out "$data/new/server.crt"';

export const postgresql: ServerKind = {
  toolchain: 'postgresql',
  images: /^(postgres|postgis|pgvector|pgvecto-rs|timescaledb)/,
  port: 5432,
  version: (tag) => /(?<=pg)\d+/.exec(tag)?.[0] ?? /^(9\.\d|[1-9]\d)/.exec(tag)?.[0],
  lacks: (image) => /postgis|pgvecto(r|-rs)|timescaledb/.exec(image)?.[0].concat(', an extension of PostgreSQL'),
  commands({ image, port, env, args }) {
    const given = (...names: string[]) =>
      firstSet(env, ...names.flatMap((name) => [`POSTGRES_${name}`, `POSTGRESQL_${name}`]));
    const user = given('USER', 'USERNAME') ?? 'postgres';
    const database = given('DB', 'DATABASE') ?? user;
    const auth = given('HOST_AUTH_METHOD') ?? 'trust';
    const options = ['-U', user, '-A', 'trust', `--auth-host=${auth}`, '-E', 'UTF8', '-N', '--locale=C.UTF-8'];
    const initdb = `$as initdb -D "$data/new" --pwfile="$data/password" ${options.map(quote).join(' ')}`;
    // The usual images sort as en_US does, a locale that the host may lack. Alpine's sort by bytes.
    const sorting = /alpine/.test(image) ? [] : ['--locale-provider=icu', '--icu-locale=en-US'];
    const extras = [splitWords(given('INITDB_ARGS') ?? ''), sorting].filter(({ length }) => length > 0);
    const create = `CREATE DATABASE "${database.replaceAll('"', '""')}"`;
    const own = args.map((arg) => arg.replace(/^(-c ?|--)/, '')).filter((arg) => /^[\w.]+=/.test(arg));
    const hasTls = /-(ssl|tls)\b/.test(image) || own.some((setting) => /^ssl=(on|true|1)$/.test(setting));
    const settings = [
      ...SETTINGS,
      ...(hasTls ? ['ssl=on'] : []),
      ...own.filter((setting) => !OF_THE_CONTAINER.test(setting)),
    ];
    const run = `
if [ "$(id -u)" = 0 ]; then
  # PostgreSQL refuses root, and another user cannot enter root's folders.
  data=$(mktemp -d /tmp/postgresql.XXXXXX); trap 'rm -rf "$data"' EXIT; chown 65534 "$data"; cd /
  as='setpriv --reuid=65534 --regid=65534 --clear-groups'
fi
unset "\${!PG@}"
if [ ! -d "$data/cluster" ]; then
  rm -rf "$data/new"; printf '%s\\n' ${quote(given('PASSWORD') ?? 'postgres')} >"$data/password"
  ${[...extras.map((extra) => `${initdb} ${extra.map(quote).join(' ')}`), initdb].join(' || ')}
  ${database === 'postgres' ? '' : `printf '%s\\n' ${quote(create)} | $as postgres --single -F -D "$data/new" postgres`}
  ${hasTls ? MAKE_CERTIFICATE : ''}
  mv "$data/new" "$data/cluster"
fi
rm -f "$data/cluster/postmaster.pid"
$as postgres -D "$data/cluster" -p ${port} -k /tmp ${settings.map((setting) => `-c ${quote(setting)}`).join(' ')}`;
    return {
      run,
      ready: `PGSSLMODE=disable pg_isready -q -h 127.0.0.1 -p ${port} -U ${quote(user)} -d postgres`,
      env: { PGHOST: '127.0.0.1', PGPORT: String(port), PGUSER: user },
    };
  },
};
