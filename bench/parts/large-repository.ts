import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { bash, call } from '../../testkit/model/replies.ts';
import type { Responder } from '../answering.ts';
import { solveOne, solving, withApp } from '../app.ts';
import { measureTime, median, repeat } from '../clock.ts';
import { found } from '../recorder.ts';
import { inScratch } from '../scratch.ts';
import { ms, type Options, type Row, versus } from '../table.ts';
import { FILES, makeRepository, SIX_CALLS } from '../task.ts';

const FULL = { files: 50_000, packages: 50 };
/** 10 MB a package. */
const PACKAGE = { files: 400, fileBytes: 25_000 };

const run = promisify(execFile);
const range = (length: number) => Array.from({ length }, (_, index) => index);
const filler = (name: string, bytes: number) => `// ${name}\n`.padEnd(bytes, 'exports.value = 1 + 2 * 3;\n');

/** A command that needs both the checkout and the dependencies, and then a question, which ends the run. */
const probing: Responder = ({ latest }, turn) => {
  if (turn === 0) return bash('test -f src/double.js && test -f node_modules/package-0/0.js');
  if (!latest.includes('exit code 0')) throw new Error(`The workspace was not ready: ${latest}`);
  return call('ask', { question: 'Is that all?' });
};

/** The packages are archives inside the repository, so the fresh install that it is held against downloads nothing. */
async function makeLarge(dir: string, files: number, packages: number): Promise<string> {
  const [repo, staging] = [join(dir, 'repo'), join(dir, 'package')];
  await Promise.all([mkdir(join(repo, 'archives'), { recursive: true }), mkdir(staging)]);
  for (const file of range(PACKAGE.files))
    await writeFile(join(staging, `${file}.js`), filler(`${file}`, PACKAGE.fileBytes));
  const names = range(packages).map((index) => `package-${index}`);
  for (const name of names) {
    await writeFile(join(staging, 'package.json'), JSON.stringify({ name, version: '1.0.0' }));
    await run('tar', ['-czf', join(repo, `archives/${name}.tgz`), '-C', dir, 'package']);
  }
  const dependencies = Object.fromEntries(names.map((name) => [name, `file:archives/${name}.tgz`]));
  await writeFile(join(repo, 'package.json'), JSON.stringify({ ...JSON.parse(FILES['package.json']), dependencies }));
  await npm(repo, join(dir, 'npm-cache'), 'install', '--package-lock-only');
  const { 'package.json': _, ...sources } = FILES;
  const bulk = range(files).map((index) => [`lib/${Math.floor(index / 100)}/${index}.js`, filler(`${index}`, 1000)]);
  await makeRepository(repo, { ...sources, ...Object.fromEntries(bulk) });
  await run('git', ['repack', '-adq'], { cwd: repo });
  return repo;
}

const npm = (cwd: string, cache: string, ...args: string[]) =>
  run('npm', [...args, '--prefix', cwd, '--cache', cache, '--offline', '--no-audit', '--no-fund'], { cwd });

export function workspace({ rounds, scale }: Options): Promise<Row[]> {
  const [files, packages] = [Math.ceil(FULL.files * scale), Math.ceil(FULL.packages * scale)];
  return inScratch(async (dir) => {
    const repo = await makeLarge(dir, files, packages);
    const fresh = await repeat(rounds, async () => {
      const clone = join(dir, 'clone');
      const took = await measureTime(async () => {
        await run('git', ['clone', '--quiet', `file://${repo}`, clone]);
        await npm(clone, join(dir, 'npm-cache'), 'ci');
      });
      await removeTree(clone);
      return took;
    });
    const filesAlone = await repeat(rounds, async () => {
      const tree = join(dir, 'tree');
      await mkdir(tree);
      const args = ['-c', 'checkout.workers=0', `--work-tree=${tree}`, 'read-tree', '--reset', '-u', 'HEAD'];
      const env = { ...process.env, GIT_INDEX_FILE: join(tree, 'index') };
      const took = await measureTime(() => run('git', args, { cwd: repo, env }));
      await removeTree(tree);
      return took;
    });
    const warm = await withApp(repo, solving(SIX_CALLS), async (app) => {
      await solveOne(app);
      app.recorder.respond = probing;
      const untilReady = async () => {
        const { started, exchanges } = await app.label();
        const second = exchanges.find(({ call }) => call?.turn === 1);
        return found(second, 'its first command').arrived - started;
      };
      return repeat(rounds, untilReady);
    });
    const figure = `Workspace ready, ${files.toLocaleString('en')} files and ${packages * 10} MB, against a fresh clone and install`;
    return [
      versus(figure, median(warm), median(fresh), ms),
      versus('… git writing the files, with nothing else running', median(filesAlone), median(fresh), ms),
    ];
  });
}
