import { brief, tagged } from '../../agent/brief.ts';
import { type Stop, unlessHalted } from '../../agent/halt.ts';
import { reviewer } from '../../agent/roles/reviewer.ts';
import { pathMatcher } from '../../policy/paths.ts';
import { type Finding, rangeOf } from '../../review/finding.ts';
import type { Portion } from '../../review/portions.ts';
import { type Recorded, settles } from '../../review/record.ts';
import { type Judgement, judgeRepro, type Laboratory } from '../../review/repro.ts';
import { type Candidate, sift } from '../../review/sift.ts';
import { MachineFault } from '../../sandbox/machine-fault.ts';
import { memoryBrief } from '../briefs.ts';
import { hire } from '../hiring.ts';
import type { Workshop } from '../workshop.ts';
import type { ReviewerCheckout } from './checkouts.ts';

/** What all the reviewers of one commit share. */
export interface Desk {
  name: string;
  lab: Laboratory;
  mayRun: boolean;
  /** Parts of the request: what the change is for, and the evidence. */
  background: string[];
  earlier: { finding: Recorded; located: boolean }[];
}

export type Tested = Candidate & { judgement?: Judgement };

export interface Reading {
  summary: string;
  findings: Tested[];
  refuted: number;
  belowFloor: number;
}

/** Each takes up to five fresh sandboxes. */
const MOST_REPROS = 10;

const isRefuted = ({ judgement }: Tested) => judgement !== undefined && 'refuted' in judgement;

/** One reviewer reads one portion. A finding that its own test refutes goes back to it once. */
export async function readPortion(
  shop: Workshop,
  desk: Desk,
  portion: Portion,
  name: string,
  place: ReviewerCheckout,
): Promise<Reading | { stop: Stop }> {
  const { conversation, instructions } = hire(shop, place, { name, role: reviewer, model: shop.config.model.reviewer });
  const request = async () =>
    brief(
      await instructions.covering(portion.paths),
      ...shop.config.review.instructions
        .filter(({ path }) => portion.paths.some(pathMatcher([path])))
        .map(({ path, text }) => tagged('instructions', text, { for: path })),
      memoryBrief(shop, portion.paths.join('\n')),
      ...desk.background,
      tagged(
        'earlier_findings',
        desk.earlier
          .slice(-40)
          .map(({ finding }) => `${rangeOf(finding)} (${finding.state}): ${finding.title}`)
          .join('\n'),
      ),
      tagged('diff', portion.diff, { base: desk.lab.base }),
      !desk.mayRun && 'No command may run on this change, so you have no shell, and a repro would not be run.',
    );

  try {
    const first = await unlessHalted(conversation.ask(1, request));
    if ('stop' in first) return first;
    const tested = await tryFindings(shop, desk, first.findings);
    const refuted = tested.findings.filter(isRefuted);
    if (refuted.length === 0) return { ...tested, summary: first.summary, refuted: 0 };

    const second = await unlessHalted(conversation.ask(2, () => refutation(refuted)));
    const standing = tested.findings.filter((finding) => !isRefuted(finding));
    const isSecondTry = (again: Finding) =>
      again.repro && !standing.some((kept) => rangeOf(kept) === rangeOf(again) && kept.title === again.title);
    const retried =
      'stop' in second ? [] : (await tryFindings(shop, desk, second.findings.filter(isSecondTry))).findings;
    // Once refuted, a finding comes back only with proof.
    const proven = retried.filter(({ judgement }) => judgement && 'proof' in judgement);
    const summary = 'stop' in second ? '' : second.summary;
    return {
      ...tested,
      summary,
      findings: [...standing, ...proven],
      refuted: Math.max(0, refuted.length - proven.length),
    };
  } catch (error) {
    if (!(error instanceof MachineFault) || shop.bench.canWait) throw error;
    return { stop: { ending: 'blocked', reason: error.message, next: error.remedy } };
  }
}

/** Sifts what a reviewer raised, and runs the tests that came with the rest. */
async function tryFindings(
  { repository, config, report }: Workshop,
  { lab, mayRun, earlier }: Desk,
  raised: Finding[],
) {
  const paths = raised.map(({ path }) => path.replace(/^\.\//, ''));
  const contents = await repository.blobs(paths.map((path) => `${lab.head}:${path}`));
  const { candidates, belowFloor } = sift(
    raised,
    new Map(paths.map((path, index) => [path, contents[index]])),
    earlier,
    config.review,
  );
  const findings: Tested[] = [];
  for (const candidate of candidates) {
    const { repro, repeatOf } = candidate;
    if (repeatOf && settles(repeatOf, candidate)) continue;
    const tried = findings.filter(({ judgement }) => judgement).length;
    const why = mayRun
      ? tried >= MOST_REPROS && `one reviewer gets ${MOST_REPROS} tests run`
      : 'no command may run on this change';
    if (repro && !why) report({ kind: 'tool', description: `with the reviewer's test for "${candidate.title}":` });
    const judgement =
      repro && (why ? { doubt: `Its test was not run, as ${why}.` } : await judgeRepro(lab, candidate, repro));
    findings.push({ ...candidate, judgement });
  }
  return { findings, belowFloor };
}

function refutation(refuted: Tested[]): string {
  const outputs = refuted.map(({ title, judgement }) =>
    tagged('output', judgement && 'refuted' in judgement ? judgement.refuted || 'passed' : '', { finding: title }),
  );
  return brief(
    'The runtime ran your repros. These pass on the head, so the faults that they were to show are not there:',
    ...outputs,
    'Your other findings are kept. Call submit_review again with a summary that leaves these out. List one of them again only with a corrected repro that fails; otherwise give no findings.',
  );
}
