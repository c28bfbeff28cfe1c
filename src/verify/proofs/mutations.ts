import { syntaxFor } from '../../ecosystems/index.ts';
import { type InstallSource, keepsFolder } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import type { Session } from '../../environment/session.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Evidence } from '../evidence.ts';
import { allTests, type CheckOutcomes, isGreen, pairTests, testKey, toOutcomes } from '../judge/outcome.ts';
import type { ChooseChecks } from '../states/idle-builds.ts';
import type { Attempt } from '../states/result.ts';
import { namesFor, SLOW_RUN_MS } from '../states/selection.ts';
import { readCodeChange } from './change/read.ts';
import { planCoverage, runMarked } from './coverage/collect.ts';
import { hitName } from './coverage/marks.ts';
import { chooseRemovals } from './mutations/hunks.ts';
import { chooseMutants } from './mutations/mutants.ts';
import { relatedTests } from './related-tests.ts';
import type { Mutations } from './results.ts';
import { Scratch, type ScratchPlan } from './scratch.ts';

/** For all the mutants and hunks of one change together. */
const MAX_TOTAL_MS = 180_000;
/** A mutant that loops for ever has been noticed. */
const TIMEOUT = { minMs: 15_000, timesUsual: 4 };

/** Tries a few mutants of a verified change, and the removal of its hunks, against the related tests. */
export async function runMutations(
  session: Session,
  provisioner: Provisioner,
  { base, head, choose }: { base: InstallSource; head: InstallSource; choose: ChooseChecks },
  evidence: Evidence,
): Promise<Mutations> {
  const found: Mutations = { mutants: { tried: 0, survivors: [] }, hunks: { tried: 0, survivors: [] } };
  const { repository } = session;
  const files = await readChangedFiles(repository, await repository.changes(base.commit, head.commit));
  const change = await readCodeChange(repository, base.commit, head.commit, files);
  const marked = planCoverage(change);
  if (marked.length === 0) return found;

  const checks = base.environment.checks.filter((check) => keepsFolder(check, base, head));
  const ran = evidence.runs.filter(
    ({ state, kind, outcome }) => state === 'head' && kind === 'test' && outcome !== 'not-run',
  );
  const suites = checks.map(({ name }) => name).filter((name) => ran.some((run) => run.name === name));
  const inline = files.filter(({ path, after }) => syntaxFor(path)?.inlineTests?.test(after)).map(({ path }) => path);
  const testFiles = [...head.tree.paths.filter((path) => fileRole(path) === 'test'), ...inline];
  const only = [
    ...new Set([
      ...evidence.tests.fixed.flatMap(({ file }) => file ?? []),
      ...files.map(({ path }) => path).filter((path) => testFiles.includes(path)),
      ...relatedTests(
        marked.map(({ code }) => code.path),
        testFiles,
      ),
    ]),
  ];
  if (suites.length === 0 || (only.length === 0 && evidence.tests.fixed.length === 0))
    return { ...found, limitation: 'No test is related to the changed code.' };

  // One run shows which lines these tests reach, which of them pass, and how long they take.
  const scratch = new Scratch(session, provisioner, { base, head, checks, choose });
  const control = await runMarked(scratch, marked, [], { suites, only, limitMs: () => MAX_TOTAL_MS / 2 });
  const usual = toOutcomes(control.attempt);
  const able = suites.filter(
    (name) =>
      usual.get(name)?.condition === 'passed' || usual.get(name)?.cases.some(({ status }) => status === 'passed'),
  );
  if (control.hits.size === 0 || able.length === 0)
    return { ...found, limitation: 'The related tests were not seen to run the changed code.' };

  const covered = marked.map(({ code, lines }, id) => {
    const where = (isHit: boolean) =>
      new Set([...lines].flatMap(([line, mark]) => (control.hits.has(hitName(id, mark)) === isHit ? line : [])));
    return { code, hunks: change.hunks.get(code.path) ?? [], ran: where(true), unrun: where(false) };
  });
  const reached = covered.filter((_, id) => [...control.hits].some((hit) => hit.startsWith(hitName(id, ''))));
  const mutants = chooseMutants(covered.map(({ code, ran }) => ({ code, lines: ran })));
  // The before state has already shown that a change's only hunk is needed.
  const isSettled = evidence.tests.fixed.length > 0 && [...change.hunks.values()].flat().length === 1;
  const removals = isSettled ? [] : chooseRemovals(reached);

  const usualMs = duration(control.attempt);
  let leftMs = MAX_TOTAL_MS - usualMs;
  const passing = allTests(usual).filter(({ status }) => status === 'passed');
  const fixed = new Set(evidence.tests.fixed.map(testKey));
  const provers = passing.filter((test) => fixed.has(testKey(test)));
  const run = async (edit: Pick<ScratchPlan, 'tree' | 'label' | 'names'>) => {
    const limitMs = () => Math.max(TIMEOUT.minMs, Math.min(leftMs, TIMEOUT.timesUsual * usualMs));
    const ran = await scratch.run({
      ...edit,
      suites: able,
      only,
      limitMs,
      repeat: true,
      state: 'before',
      side: 'head',
    });
    leftMs -= duration(ran);
    return toOutcomes(ran);
  };
  // The proving tests notice most edits, so in slow files they go first, if they pass without their neighbours.
  const names = usualMs >= SLOW_RUN_MS ? namesFor(provers, usual) : undefined;
  const noticeAlone = async (edit: Pick<ScratchPlan, 'tree' | 'label'>) =>
    allTests(await run({ ...edit, names })).some(({ name, status }) => status === 'failed' && names?.includes(name));
  const goFirst = names !== undefined && !(await noticeAlone({ label: 'mutant' }));
  const attempt = async (label: string, { path, text }: { path: string; text: string }) => {
    const tree = await scratch.rewrite(head.commit, new Map([[path, text]]));
    return goFirst && (await noticeAlone({ tree, label })) ? 'noticed' : fate(usual, await run({ tree, label }), able);
  };
  // In turns, so that both kinds get their share of the time.
  for (let at = 0; at < Math.max(mutants.length, removals.length); at++) {
    const [mutant, removal] = [mutants[at], removals[at]];
    if (leftMs < usualMs * [mutant, removal].filter(Boolean).length)
      return { ...found, limitation: 'The time for mutants and hunks ran out.' };
    if (mutant) {
      const result = await attempt('mutant', mutant);
      const { text: _, ...shown } = mutant;
      if (result !== 'did not build') found.mutants.tried++;
      if (result === 'survived') found.mutants.survivors.push(shown);
    }
    if (removal) {
      const { text: _, ...shown } = removal;
      found.hunks.tried++;
      if ((await attempt('hunk removed', removal)) === 'survived') found.hunks.survivors.push(shown);
    }
  }
  return found;
}

/** An install is listed with each attempt and made only once, so of set-up only what is repeated counts. */
const duration = ({ setup, checks }: Attempt) =>
  [...setup, ...checks].reduce((sum, { run }) => sum + (run.repeat ? run.durationMs : 0), 0);

/** What the tests that usually pass made of an edit. */
export function fate(
  usual: CheckOutcomes,
  edited: CheckOutcomes,
  suites: string[],
): 'survived' | 'noticed' | 'did not build' {
  const pairs = pairTests(allTests(usual), allTests(edited));
  const results = allTests(usual).flatMap((test) => (test.status === 'passed' ? [pairs.get(test)?.status] : []));
  if (results.includes('failed')) return 'noticed';
  const fellOver = [...edited]
    .filter(([name, outcome]) => isGreen(usual.get(name)) && !isGreen(outcome))
    .map(([, outcome]) => outcome);
  const isUnbuilt = ({ result: { run }, loadFailures }: (typeof fellOver)[number]) =>
    run.kind === 'build' || run.outcome === 'not-run' || loadFailures.length > 0;
  if (
    fellOver.some(isUnbuilt) ||
    suites.some((name) => (edited.get(name)?.loadFailures.length ?? 0) > (usual.get(name)?.loadFailures.length ?? 0))
  )
    return 'did not build';
  return fellOver.length > 0 || results.some((status) => status !== 'passed') ? 'noticed' : 'survived';
}
