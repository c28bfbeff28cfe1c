import { loadGrammars } from '../../ecosystems/index.ts';
import { without } from '../../text/lines.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { mergeFindings } from '../../verify/judge/findings.ts';
import { decideVerdict } from '../../verify/judge/verdict.ts';
import { findSpecialCases } from '../../verify/tampering/special-cases.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Exam } from './exam.ts';

/**
 * Flags the branches that are written for the examiner's tests. The coder is shown each that fails, and the verifier
 * reads only the tests that are committed.
 */
export async function flagExamCases(repository: Repository, exam: Exam, evidence: Evidence): Promise<Evidence> {
  if (exam.files.length === 0) return evidence;
  const files = await readChangedFiles(
    repository,
    await repository.changes(evidence.base.commit, evidence.head.commit),
  );
  await loadGrammars(files);
  const found = await findSpecialCases(files, async () =>
    exam.files.map(({ path, content: text }) => ({ path, text })),
  );
  const fresh = without(found, evidence.flags, ({ kind, path, line }) => `${kind} ${path} ${line}`);
  if (fresh.length === 0) return evidence;
  const flags = [
    ...evidence.flags,
    ...fresh.map((flag) => ({ ...flag, message: `${flag.message} The examiner wrote that test.` })),
  ];
  const isWorse = evidence.verdict === 'failed' || evidence.verdict === 'unverified';
  return { ...evidence, ...(!isWorse && decideVerdict(mergeFindings({ flags }))), flags };
}
