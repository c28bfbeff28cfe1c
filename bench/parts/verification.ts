// What a verification takes, as a ratio to one plain run of the repository's checks.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openExecutionHost } from '../../src/cli/execution-host.ts';
import { repositoryConfig } from '../../src/config/repository.ts';
import { machineSettings } from '../../src/config/settings.ts';
import { createVerifier } from '../../src/verify/verifier.ts';
import type { Claim } from '../../src/verify/verifier-contract.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { solveOne, solving, withApp } from '../app.ts';
import { measureTime } from '../clock.ts';
import { inScratch } from '../scratch.ts';
import { type Options, type Row, seconds, versus } from '../table.ts';
import { commitFiles, makeRepository, type Step } from '../task.ts';
import { partNames, type Suite, suitesOf } from './suites.ts';

/** At a scale of 1. */
const PARTS = 40;
/** The bug is right for the old tests' numbers, and the attempt is wrong for the new one. */
const BODY = { buggy: 'n * n', attempt: 'n * n + n - n', fixed: 'n * 2', alsoFixed: 'n + n' };
const NUMBERS = { old: [0, 2], fixed: [0, 2, 3] };

const shell = (cwd: string, script: string) => promisify(execFile)('bash', ['-c', script], { cwd });

/** A change that gives the first `count` parts this body, and each of their test files one more test. */
const change = ({ part }: Suite, count: number, body: string) =>
  Object.fromEntries(partNames(count).flatMap((name) => part(name, body, NUMBERS.fixed)));

export async function verification({ scale, runner, fixes }: Options): Promise<Row[]> {
  const parts = partNames(Math.ceil(PARTS * scale));
  const rows: Row[] = [];
  for (const suite of suitesOf(parts).filter((one) => one.runner.startsWith(runner))) {
    const files = parts.flatMap((name, at) => suite.part(name, at < fixes ? BODY.buggy : BODY.fixed, NUMBERS.old));
    await inScratch(async (dir) => {
      const repo = await makeRepository(join(dir, 'repo'), { ...suite.common, ...Object.fromEntries(files) });
      await shell(repo, suite.install ?? 'true');
      const plain = await measureTime(() => shell(repo, suite.command));
      const row = (figure: string, took: number) =>
        rows.push(versus(`${suite.runner}: ${figure}`, took, plain, seconds));
      if (suite.runner === 'node:test') row('label to pull request', await labelToPull(repo, suite, fixes));
      const verify = await openVerifying(dir, repo);
      row('first verification', await verify(change(suite, fixes, BODY.fixed), 'proven'));
      row('a further change', await verify(change(suite, fixes, BODY.alsoFixed), 'proven'));
      row('a round that fails', await verify(change(suite, fixes, BODY.attempt), 'failed', { failFast: true }));
    });
  }
  return rows;
}

/** Gives a function that times one change to the repository's first commit, each with a verifier of its own and the install done. */
async function openVerifying(dir: string, repo: string) {
  const settings = machineSettings({ ...process.env, DATA_DIR: join(dir, 'data') });
  const source = new Repository(join(repo, '.git'));
  const base = await source.git.text(['rev-parse', 'HEAD']);
  return async (files: Record<string, string>, expected: string, claim: Partial<Claim> = {}) => {
    const head = await commitFiles(repo, files, 'Double odd numbers too');
    await shell(repo, `git branch change-${head} && git reset --quiet --hard ${base}`);
    const executionHost = await openExecutionHost(settings, []);
    const workspace = await Workspace.open(dir, source);
    const options = { executionHost, workspace, base, config: repositoryConfig.parse({}), scope: 'example/parts' };
    const verifier = await createVerifier({ ...options, signal: new AbortController().signal });
    try {
      const checkout = workspace.beginCheckout(base);
      await checkout.filled.then(() => verifier.prepare(checkout));
      return await measureTime(async () => {
        const { verdict, reasons } = await verifier.verify({ ...claim, head });
        if (verdict !== expected) throw new Error(`The verdict was ${verdict}. ${reasons.join(' ')}`);
      });
    } finally {
      await verifier.close();
      await workspace.close();
      await executionHost.sandbox.close();
    }
  };
}

/** The App on a base that it has never seen, with a coder that makes the fix and runs nothing itself. */
function labelToPull(repo: string, { part }: Suite, fixes: number): Promise<number> {
  const steps = partNames(fixes).flatMap((name) => {
    const [old, fixed] = [part(name, BODY.buggy, NUMBERS.old), part(name, BODY.fixed, NUMBERS.fixed)];
    return old.flatMap(([path, text], at): Step[] => [
      { tool: 'view', path },
      { tool: 'edit', path, old: text, replacement: fixed[at]?.[1] ?? '' },
    ]);
  });
  return withApp(repo, solving(steps), async (app) => {
    const { started, opened } = await solveOne(app);
    return opened - started;
  });
}
