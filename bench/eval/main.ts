// Runs `patchproof eval` with scripted models whose scores are known beforehand, to show that it tells them apart.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { Argument, Command, Option } from 'commander';
import { computeFigures } from '../../src/eval/report/figures.ts';
import { readReport } from '../../src/eval/report/files.ts';
import { listRates } from '../../src/eval/report/wording.ts';
import { readTasks } from '../../src/eval/tasks/task.ts';
import { ScriptedModel } from '../../testkit/model/scripted-model.ts';
import { answering } from '../answering.ts';
import { createResponder, SCRIPTED_MODELS, type ScriptedModelName } from './scripted-models.ts';

const BIN = join(import.meta.dirname, '../../bin/patchproof.js');

const program = new Command()
  .addArgument(new Argument('<kind>').choices(['run', 'review']))
  .argument('<tasks>')
  .requiredOption('--out <folder>', 'gets a folder of results for each scripted model')
  .option('--repos <folder>')
  .option('--config <file>')
  .addOption(new Option('--models <names...>').choices(SCRIPTED_MODELS).default(SCRIPTED_MODELS))
  .parse();
const [kind = '', file = ''] = program.args;
const { out, models, ...passed } = program.opts<{
  out: string;
  models: ScriptedModelName[];
  repos?: string;
  config?: string;
}>();
const { repos } = passed;
const tasks = await readTasks(file);

const lines = [];
for (const name of models) {
  const model = answering(
    await ScriptedModel.start(),
    createResponder(name, tasks, ({ repo }) => (repos ? resolve(repos, repo) : process.cwd())),
  );
  const folder = join(out, `scripted-${name}`);
  const args = [
    'eval',
    kind,
    file,
    '--out',
    folder,
    '--budget',
    '1000',
    ...Object.entries(passed).map(([key, value]) => `--${key}=${value}`),
  ];
  const child = spawn(process.execPath, [BIN, ...args], { env: { ...process.env, ...model.env }, stdio: 'inherit' });
  const [exitCode] = await once(child, 'close');
  await model.close();
  if (exitCode !== 0) process.exit(exitCode ?? 1);
  const rates = listRates(computeFigures(await readReport(folder)));
  lines.push(`${name} (scripted): ${rates.map(({ name, rate }) => `${name} ${rate.count} of ${rate.of}`).join(', ')}`);
}
console.log(`\n${lines.join('\n')}`);
