// Real server processes under load. GitHub is the stand-in, and the model is scripted and answers at once.
import { availableParallelism, cpus } from 'node:os';
import { Argument, Command } from 'commander';
import { startCluster } from '../support/cluster.ts';
import { scriptByTurn, startFleet } from '../support/fleet.ts';
import { solution } from '../support/scripts.ts';
import { burst } from './deliveries.ts';
import { loseWorker } from './workers.ts';

const command = new Command('npm run bench:load --')
  .addArgument(new Argument('[part]', 'default: both').choices(['deliveries', 'workers']))
  .option('--deliveries <count>', 'how many deliveries', Number, 1000)
  .option('--installations <count>', 'how many installations, with three runs each', Number, 20)
  .parse();
const [[part], options] = [command.args, command.opts()];

async function measure(title, env, scenario) {
  const fleet = await startFleet({ LOG_LEVEL: 'info', ...env });
  try {
    scriptByTurn(fleet.model, solution());
    console.log(`\n${title}`);
    for (const [name, value, passed = true] of await scenario(fleet, options)) {
      console.log(`  ${name.padEnd(44)}${value}${passed ? '' : '   FAILED'}`);
      if (!passed) process.exitCode = 1;
    }
  } finally {
    await fleet.close();
  }
}

console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}; the model is scripted.`);
const cluster = await startCluster({ durable: true });
const postgres = async () => ({ DATABASE_URL: await cluster.createDatabase() });
try {
  if (part !== 'workers') {
    await measure('Deliveries: SQLite, one process', {}, burst);
    await measure('Deliveries: PostgreSQL, one web process and one worker', await postgres(), burst);
  }
  if (part !== 'deliveries') await measure('Three workers, one killed: PostgreSQL', await postgres(), loseWorker);
} finally {
  await cluster.remove();
}
