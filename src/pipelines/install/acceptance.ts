import { posix } from 'node:path';
import { matcher } from '../../ecosystems/index.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import type { Proposal } from '../../environment/parts.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { type BaseEnvironment, openBaseEnvironment } from '../../verify/base-environment.ts';
import { listSome } from '../../verify/judge/findings.ts';
import { type AttemptPlan, runAttempt } from '../../verify/states/attempt.ts';
import type { Attempt } from '../../verify/states/result.ts';
import type { VerifierOptions } from '../../verify/verifier-contract.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import {
  sourcesOfTests,
  whyNotAllowed,
  whyNotOwnTests,
  whyNotRepeatable,
  whyNotWorking,
  whyWrongChecks,
} from './rules.ts';

const shadowsRunner = matcher(({ tampering }) => tampering?.shadowsRunner);

/** The base as it runs in one environment. */
export interface BaseRun {
  found: BaseEnvironment['found'];
  attempt: Attempt;
}

/** Why a proposal is refused, with the run that shows it if there was one. */
export interface Refusal {
  why: string;
  attempt?: Attempt;
}

async function withEnvironment<T>(options: VerifierOptions, work: (opened: BaseEnvironment) => Promise<T>): Promise<T> {
  const opened = await openBaseEnvironment(options);
  return work(opened).finally(() => opened.session.close());
}

/** Runs the base in the environment that the other sources give. */
export function runAsFound(options: VerifierOptions): Promise<BaseRun> {
  return withEnvironment(options, async ({ found, forChange }) => {
    const [attempt] = await (await forChange()).wholeBaseline();
    return { found, attempt };
  });
}

/** Runs the base under a proposal: twice as it is, and once with its test files emptied. Nothing if it is accepted. */
export async function tryProposal(
  options: VerifierOptions,
  proposal: Proposal,
  before: BaseRun,
): Promise<Refusal | undefined> {
  const forbidden = whyNotAllowed(proposal, options.config);
  if (forbidden) return { why: forbidden };
  return withEnvironment({ ...options, proposal }, async ({ session, found, forChange }) => {
    const wrong = whyWrongChecks(before.found.environment.checks, found.environment.checks);
    if (wrong) return { why: wrong };
    const { base, provisioner, wholeBaseline } = await forChange();
    const { paths } = base.tree;
    const [first] = await wholeBaseline();
    const broken = whyNotWorking(first, before.attempt, paths);
    if (broken) return { why: broken, attempt: first };

    const { repository } = session;
    const { link, checks } = base.environment;
    const run = (plan: Pick<AttemptPlan, 'commit' | 'inspect'>) =>
      runAttempt(session, provisioner, {
        state: 'base',
        source: base,
        trust: base.trust,
        link,
        checks,
        repeat: true,
        ...plan,
      });
    let planted: string[] = [];
    const second = await run({
      commit: base.commit,
      inspect: async (checkout) => {
        planted = await addedRunnerSettings(checkout, base.tree);
      },
    });
    if (planted.length > 0) return { why: `It adds ${listSome(planted)}, which would steer the test runner.` };
    const unsteady = whyNotRepeatable(first, second);
    if (unsteady) return { why: unsteady, attempt: second };

    const emptied = sourcesOfTests(first, paths);
    const oid = await repository.writeBlob('');
    const tree = await repository.editTree(
      base.commit,
      emptied.map((path) => ({ path, mode: '100644', oid })),
    );
    const madeUp = whyNotOwnTests(
      first,
      await run({ commit: await repository.scratchCommit(tree, base.commit) }),
      emptied,
    );
    return madeUp ? { why: madeUp } : undefined;
  });
}

/** The uncommitted files in the repository's own folders that a runner would obey. A file of variables is a usual part of set-up. */
async function addedRunnerSettings(checkout: Checkout, tree: Tree): Promise<string[]> {
  await checkout.ignoreUntracked();
  return (await checkout.ignored([], ['.'])).filter(
    (path) =>
      (!path.includes('/') || tree.hasFolder(posix.dirname(path))) &&
      !/(^|\/)\.env/.test(path) &&
      (fileRole(path) === 'runner-settings' || shadowsRunner(path)),
  );
}
