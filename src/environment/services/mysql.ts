import { quote } from '../../text/quote.ts';
import { firstSet, isListening, type ServerKind } from './server.ts';

/** Nothing has to outlive the machine, and the sandbox's memory and disk are counted. A server ignores a `loose` option that it lacks. */
const OPTIONS = [
  '--skip-log-bin',
  '--performance-schema=OFF',
  '--innodb-flush-log-at-trx-commit=2',
  '--innodb-use-native-aio=0',
  '--loose-innodb-doublewrite=0',
  '--loose-innodb-flush-method=nosync',
  '--loose-innodb-redo-log-capacity=16M',
  '--loose-mysqlx=OFF',
  '--loose-mysql-native-password=ON',
];
/** MySQL also locks the tables that a foreign key refers to. A suite that is fine on MariaDB would wait a year for itself. */
const FOR_MARIADB = ['--lock-wait-timeout=2'];
/** Options that name the container's files or addresses. */
const OF_THE_CONTAINER = /^--(port|bind|socket|user|ssl|defaults|init)|=\//;

const asString = (text: string) => `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n')}'`;
const asName = (text: string) => `\`${text.replaceAll('`', '``')}\``;

/** The statements that the images run at their first start. */
function accounts(env: Record<string, string>): string[] {
  const given = (name: string) => firstSet(env, `MARIADB_${name}`, `MYSQL_${name}`);
  const [database, user] = [given('DATABASE'), given('USER')];
  const root = `IDENTIFIED BY ${asString(given('ROOT_PASSWORD') ?? '')}`;
  const account = user && user !== 'root' && `${asString(user)}@'%'`;
  return [
    `ALTER USER 'root'@'localhost' ${root}`,
    `CREATE USER IF NOT EXISTS 'root'@'%' ${root}`,
    `GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION`,
    database && `CREATE DATABASE IF NOT EXISTS ${asName(database)}`,
    account && `CREATE USER IF NOT EXISTS ${account} IDENTIFIED BY ${asString(given('PASSWORD') ?? '')}`,
    account && database && `GRANT ALL ON ${asName(database)}.* TO ${account}`,
  ].flatMap((statement) => (statement ? `${statement};` : []));
}

export const mysql: ServerKind = {
  toolchain: 'mysql',
  images: /^(mysql(-server)?|mariadb|percona(-server)?)$/,
  port: 3306,
  version: (tag, image) => (image === 'mariadb' ? undefined : /^\d+(\.\d+)?/.exec(tag)?.[0]),
  lacks: (image) => (image === 'mariadb' ? "MariaDB's own features, since MySQL stands in for it" : undefined),
  commands({ image, port, env, args }) {
    const own = args.filter((arg) => arg.startsWith('--') && !OF_THE_CONTAINER.test(arg));
    const options = [
      ...OPTIONS,
      ...(/mariadb/.test(image) ? FOR_MARIADB : []),
      ...own.map((arg) => arg.replace(/^--(loose-)?/, '--loose-')),
    ]
      .map(quote)
      .join(' ');
    const socket = port === 3306 ? '/tmp/mysql.sock' : `/tmp/mysql-${port}.sock`;
    const run = `
server() { "$program" --no-defaults --user="$(id -un)" ${options} "$@"; }
program=$(command -v mysqld || command -v mariadbd) || { echo 'mysqld: command not found'; exit 127; }
first=()
if [ ! -d "$data/files" ]; then
  rm -rf "$data/new"
  if "$program" --version | grep -q MariaDB; then
    mariadb-install-db --no-defaults --datadir="$data/new" --auth-root-authentication-method=normal --skip-test-db
  else server --initialize-insecure --datadir="$data/new"; fi
  printf '%s\\n' ${accounts(env).map(quote).join(' ')} >"$data/accounts.sql"
  first=(--init-file="$data/accounts.sql")
  mv "$data/new" "$data/files"
fi
server --datadir="$data/files" --port=${port} --bind-address=127.0.0.1 --socket=${socket} --secure-file-priv= "\${first[@]}"`;
    // It listens before it has run the file, and greets a client only after.
    const ready = `${isListening(port)} && read -r -n 1 -t 5 </dev/tcp/127.0.0.1/${port}`;
    return { run, ready, env: { MYSQL_UNIX_PORT: socket, MYSQL_TCP_PORT: String(port) } };
  },
};
