// Kills a real server with SIGKILL at every boundary of a run, and at seeded random moments. The model is scripted.
import { hash } from 'node:crypto';
import { Command, Option } from 'commander';
import pLimit from 'p-limit';
import { startCluster } from '../test/support/cluster.ts';
import { killAt, rehearse } from '../test/support/kills.ts';
import { STORIES } from '../test/support/stories.ts';

const options = new Command('npm run test:kill --')
  .addOption(new Option('--story <name>', 'the run to interrupt').choices(Object.keys(STORIES)).default('fix'))
  .option('--postgres', 'use PostgreSQL, and no shared disk')
  .option('--random <count>', 'how many random moments', Number, 15)
  .option('--seed <number>', 'the seed for them', Number, 1)
  .option('--only <pattern>', 'only the moments whose name matches', '')
  .option('--jobs <count>', 'how many at once', Number, 2)
  .parse()
  .opts();

const cluster = options.postgres ? await startCluster() : undefined;
const setting = async () => ({
  story: options.story,
  env: cluster ? { DATABASE_URL: await cluster.createDatabase() } : {},
});
try {
  const rehearsal = await rehearse(await setting());
  const shareOf = (n) => hash('sha256', `${options.seed} ${n}`, 'buffer').readUInt32BE() % 1000;
  const shares = Array.from({ length: options.random }, (_, n) => shareOf(n));
  const random = shares.map((share) => ({ name: `at random, ${share / 10}% in`, ms: (share / 1000) * rehearsal.ms }));
  const moments = [...rehearsal.boundaries, ...random].filter(({ name }) => name.match(options.only));

  const attempt = async (moment, bare) => {
    const repeated = await killAt(moment, rehearsal, { ...(await setting()), bare });
    if (repeated !== undefined) return repeated;
    if (moment.ms === undefined) throw new Error('The run never came to this moment.');
    // This run was quicker than the rehearsal.
    return attempt({ ...moment, ms: moment.ms * 0.8 }, bare);
  };
  const tally = { failed: 0, repeated: 0 };
  await pLimit(options.jobs).map(moments, async (moment, index) => {
    try {
      const repeated = await attempt(moment, index % 2 === 1);
      tally.repeated += repeated;
      console.log(`ok      ${moment.name}${repeated > 0 ? ` (${repeated} call repeated)` : ''}`);
    } catch (error) {
      tally.failed += 1;
      console.log(`FAILED  ${moment.name}\n${error.message}\n`);
    }
  });
  console.log(
    `\n${moments.length} kills, ${tally.failed} failed; ${tally.repeated} model calls in flight were repeated.`,
  );
  if (tally.failed > 0 || moments.length === 0) process.exitCode = 1;
} finally {
  await cluster?.remove();
}
