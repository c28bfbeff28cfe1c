import { posix } from 'node:path';
import { fileRole } from '../policy/file-roles.ts';
import type { Flag } from '../policy/flag.ts';
import { whyUnwritable } from '../policy/paths.ts';
import type { Trial, Verifier } from '../verify/verifier-contract.ts';
import type { Repository, TreeEdit } from '../workspace/repository.ts';
import { withSuggestion } from './anchors.ts';
import type { Finding } from './finding.ts';
import type { Proof } from './record.ts';

const MAX_OUTPUT_CHARACTERS = 3000;

type Repro = NonNullable<Finding['repro']>;
type Test = Trial['tests'][number];

/** What it takes to run a repro: a reviewer's test that is meant to fail because of a finding. */
export interface ReproContext {
  repository: Repository;
  verifier: Verifier;
  base: string;
  head: string;
  /** The flags in the head's own evidence. */
  flags: Flag[];
}

/** What a repro showed. Exactly one of `proof`, `refuted` and `doubt` is set. */
export interface Judgement {
  /** The finding is reproduced. */
  proof?: Proof;
  /** The test passes on the head, and this is its output. */
  refuted?: string;
  /** Why the test showed nothing, which leaves the finding unconfirmed. */
  doubt?: string;
  /** With a doubt: the output of a test that does fail on the head. */
  failure?: string;
}

/** Equal for the same test in two trials. */
export const testId = ({ file, name }: Test) => `${file ?? ''}\0${name}`;
const reproPaths = ({ files }: Repro) => files.map(({ path }) => posix.normalize(path));

/** Whether a test may come from one of these files. Some runners name no file, or only a package's folder. */
export const mayBeFrom = (paths: string[], { file }: Test) =>
  !file || paths.some((path) => `${path}/`.startsWith(`${file}/`));

/**
 * Why a repro may not run, if it may not. One that changed the code or the runner's settings could make anything fail.
 */
function whyUnusable(repro: Repro): string | undefined {
  const paths = reproPaths(repro);
  const stray = paths.find(
    (path) => /^(\.\.|\/)|\0|\/$/.test(path) || whyUnwritable(path) || !['test', 'fixture'].includes(fileRole(path)),
  );
  if (stray) return `Its file ${stray} is not a test file of this repository, so it was not run.`;
  return paths.some((path) => fileRole(path) === 'test') ? undefined : 'It came with no test file, so nothing was run.';
}

async function suggestionEdit({ repository, head }: ReproContext, finding: Finding): Promise<TreeEdit | undefined> {
  const [entry] = await repository.entries(head, [finding.path]).catch(() => []);
  const file =
    entry?.path === finding.path && entry.mode.startsWith('100') && (await repository.read(head, finding.path));
  const changed = file && withSuggestion(finding, file);
  return entry && changed ? { ...entry, oid: await repository.writeBlob(changed) } : undefined;
}

/** Runs a repro's test files in a fresh sandbox, on `commit` with `edits`. */
async function run(context: ReproContext, repro: Repro, commit: string, edits: TreeEdit[]): Promise<Trial> {
  const only = reproPaths(repro).filter((path) => fileRole(path) === 'test');
  return context.verifier.trial({
    commit,
    tree: await context.repository.editTree(commit, edits),
    only,
    command: repro.command,
  });
}

/** Runs a repro on the head, and picks out the results that are its own. */
async function runOnHead(context: ReproContext, repro: Repro, edits: TreeEdit[]) {
  const paths = reproPaths(repro);
  const [trial, existing] = await Promise.all([
    run(context, repro, context.head, edits),
    context.repository.entries(context.head, paths),
  ]);
  const named = ({ file }: Test) => file !== undefined && paths.includes(file);
  const candidates = trial.tests.filter((test) => mayBeFrom(paths, test));
  if (existing.length === 0 && candidates.every(named)) return { trial, own: candidates };
  // The repro extends a test file, or the runner names no files: what was there without it is not its doing.
  const without = new Map(
    (await run(context, repro, context.head, [])).tests.map((test) => [testId(test), test.status]),
  );
  const changed = candidates.filter((test) => without.get(testId(test)) !== test.status);
  return { trial, own: changed.length > 0 ? changed : candidates.filter(named) };
}

/** Those of `tests` whose every result in `trial` is `status`. */
function withStatus(status: Test['status'], tests: Test[], trial: Trial): Test[] {
  const results = Map.groupBy(trial.tests, testId);
  return tests.filter((test) => results.get(testId(test))?.every((result) => result.status === status));
}

/**
 * Runs a finding's repro. The finding is reproduced only if the test fails on the head, twice, and passes on the base
 * or with its suggestion. A test that fails everywhere, like `exit 1`, shows nothing about the change.
 */
export async function judgeRepro(context: ReproContext, finding: Finding, repro: Repro): Promise<Judgement> {
  const unusable = whyUnusable(repro);
  if (unusable) return { doubt: unusable };
  const edits = await context.repository.writeFiles(repro.files);
  const { trial, own } = await runOnHead(context, repro, edits);
  const output = trial.output.slice(-MAX_OUTPUT_CHARACTERS);
  let failing = own.filter(({ status }) => status === 'failed');
  if (failing.length === 0) {
    return own.some(({ status }) => status === 'passed')
      ? { refuted: output }
      : { doubt: 'Its test did not load or run.' };
  }

  const fix = await suggestionEdit(context, finding);
  const controls: { passes: Proof['passes']; commit: string; edits: TreeEdit[] }[] = [
    { passes: 'on the base', commit: context.base, edits },
  ];
  // A suggestion that edits a test would make it pass trivially.
  if (fix && fileRole(finding.path) === 'source')
    controls.push({ passes: 'with the suggestion', commit: context.head, edits: [...edits, fix] });
  const seen: string[] = [];
  for (const control of controls) {
    const controlled = await run(context, repro, control.commit, control.edits);
    const passing = withStatus('passed', failing, controlled);
    if (passing.length === 0) {
      const fails = withStatus('failed', failing, controlled).length > 0;
      seen.push(fails ? `fails ${control.passes} too` : `does not run ${control.passes}`);
      continue;
    }
    failing = withStatus('failed', passing, await run(context, repro, context.head, edits));
    if (failing.length === 0) return { doubt: 'Its test failed once and then passed, so it is flaky.' };
    return {
      proof: { tests: failing.map(({ name }) => name), command: trial.command, output, passes: control.passes },
    };
  }
  return {
    doubt: `Its test ${seen.join(', and ')}, so it does not show that this change is at fault.`,
    failure: output,
  };
}

/** Whether the tests that reproduced a finding pass on the head now; nothing if they no longer run. */
export async function passesNow(
  context: ReproContext,
  repro: Repro,
  proof: Proof,
  extra: TreeEdit[] = [],
): Promise<boolean | undefined> {
  const trial = await run(context, repro, context.head, [
    ...(await context.repository.writeFiles(repro.files)),
    ...extra,
  ]);
  const paths = reproPaths(repro);
  const results = trial.tests.filter((test) => proof.tests.includes(test.name) && mayBeFrom(paths, test));
  if (results.some(({ status }) => status === 'failed')) return false;
  return (
    proof.tests.every((name) => results.some((test) => test.name === name && test.status === 'passed')) || undefined
  );
}

/**
 * Whether the repository's checks, and the finding's own test if it has one, pass with its suggestion. A pass counts only
 * if something that ran depends on the suggestion: the finding's test, or a check that fails without the suggested lines.
 */
export async function suggestionPasses(
  context: ReproContext,
  finding: Finding,
  proof: Proof | undefined,
): Promise<boolean | undefined> {
  const fix = await suggestionEdit(context, finding);
  if (!fix) return undefined;
  if (proof?.passes === 'on the base' && finding.repro && !(await passesNow(context, finding.repro, proof, [fix])))
    return false;
  const { verdict, flags } = await verifyWith(context, fix);
  if (verdict === 'unverified') return undefined;
  // Skipping a test is a way to make the checks pass, too.
  const like = (all: Flag[], { kind, path }: Flag) =>
    all.filter((other) => other.kind === kind && other.path === path).length;
  if (verdict === 'failed' || flags.some((flag) => like(flags, flag) > like(context.flags, flag))) return false;
  if (proof) return true;
  const removal = finding.suggestion && (await suggestionEdit(context, { ...finding, suggestion: '' }));
  return removal && (await verifyWith(context, removal)).verdict === 'failed' ? true : undefined;
}

async function verifyWith({ repository, verifier, head }: ReproContext, edit: TreeEdit) {
  const commit = await repository.scratchCommit(await repository.editTree(head, [edit]), head);
  return verifier.verify({ head: commit, failFast: true });
}
