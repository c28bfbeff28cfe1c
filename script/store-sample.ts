// Writes a dump of each back end in the present format, for the migration tests. Run it after adding a migration,
// and never over the dump of a released format.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { MIGRATION_NAMES } from '../src/store/migrations.ts';
import { playSample } from '../test/store/sample.ts';
import { startCluster } from '../test/support/cluster.ts';
import { startFleet } from '../test/support/fleet.ts';
import { finish, fix, held, ISSUE, plan } from '../test/support/scripts.ts';

const DIR = join(import.meta.dirname, '../fixtures/stores', MIGRATION_NAMES.at(-1));

/** Leaves the sample's ended runs, a run whose server was killed, and one that waits in its concurrency group. */
async function sample(file, env, dump) {
  const fleet = await startFleet(env);
  try {
    const repo = await fleet.addProject();
    const server = await fleet.serve();
    // A run's last writes to GitHub can cause deliveries of their own.
    const settled = async () => {
      for (let round = 0; round < 2; round++) await fleet.github.settled().then(() => fleet.ended());
    };
    await playSample({ ...fleet, repo, settled });
    assert.deepEqual([fleet.model.unused, fleet.model.refusals], [{}, []], 'The sample did not go as scripted.');
    const coding = held(finish());
    fleet.model.script({ planner: [plan()], coder: [fix, coding.reply] });
    const { number } = await repo.openIssue({ ...ISSUE, body: 'This one is never finished.', labels: ['agent'] });
    await coding.reached;
    await repo.comment(number, '/agent retry');
    await server.stop('SIGKILL');

    const text = (await dump(fleet.env))
      // Older versions of psql do not know these two commands.
      .replace(/^\\(un)?restrict .*\n/gm, '');
    const places = [dirname(fleet.env.DATA_DIR), homedir(), dirname(import.meta.dirname), dirname(process.execPath)];
    const named = places.find((place) => text.includes(`${place}/`));
    if (named) throw new Error(`The dump names ${named}, which belongs to this machine.`);
    mkdirSync(DIR, { recursive: true });
    writeFileSync(join(DIR, file), text);
    console.log(`Wrote ${join(DIR, file)}`);
  } finally {
    await fleet.close();
  }
}

function dumpSqlite({ DATA_DIR }) {
  const db = new Sqlite(join(DATA_DIR, 'patchproof.db'), { readonly: true });
  const all = (sql) => db.prepare(sql).raw().all();
  const objects = all("select type, name, sql from sqlite_schema where name not like 'sqlite_%' order by rowid");
  return objects
    .flatMap(([type, name, sql]) => {
      if (type !== 'table') return `${sql};\n`;
      const quoted = all(`select name from pragma_table_info('${name}')`).map(([column]) => `quote("${column}")`);
      return [
        `${sql};\n`,
        ...all(`select ${quoted} from "${name}"`).map((row) => `insert into "${name}" values (${row});\n`),
      ];
    })
    .join('');
}

await sample('sqlite.sql', {}, dumpSqlite);
const cluster = await startCluster();
try {
  const dump = ({ DATABASE_URL }) =>
    cluster.run('pg_dump', '--no-owner', '--inserts', '--exclude-table-data=pgboss.instance', DATABASE_URL);
  await sample('postgres.sql', { DATABASE_URL: await cluster.createDatabase() }, dump);
} finally {
  await cluster.remove();
}
