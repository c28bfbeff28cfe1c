import { relocate } from './anchors.ts';
import type { FileDiff } from './diff.ts';
import type { EarlierFinding, RecordedFinding } from './record.ts';
import { passesNow, type ReproContext } from './repro.ts';

/**
 * Brings earlier findings up to a new head: where their lines are now, and whether their tests pass. Without `mayRun`,
 * a reproduced finding stays as it was.
 */
export async function followUp(
  context: ReproContext,
  findings: RecordedFinding[],
  files: FileDiff[],
  mayRun: boolean,
): Promise<EarlierFinding[]> {
  if (findings.length === 0) return [];
  const paths = [...new Set([...findings, ...files.map(({ change }) => change)].map(({ path }) => path))];
  const contents = await context.repository.blobs(paths.map((path) => `${context.head}:${path}`));
  const sources = new Map(paths.map((path, index) => [path, String(contents[index] ?? '')]));

  const followed: EarlierFinding[] = [];
  for (const earlier of findings) {
    const range = locate(earlier, sources);
    const finding = { ...earlier, ...range };
    const { repro, proof, state } = finding;
    if (state !== 'dismissed' && repro && proof) {
      const passes = mayRun ? await passesNow(context, repro, proof) : undefined;
      if (passes !== undefined) finding.state = passes ? 'fixed' : 'open';
    } else if (state !== 'dismissed' && finding.anchor.lines.length > 0) finding.state = range ? 'open' : 'outdated';
    followed.push({ finding, located: range !== undefined });
  }
  return followed;
}

/**
 * Finds a finding's lines in its own file or, failing that, in the one changed file that has them and their neighbours.
 */
function locate(finding: RecordedFinding, sources: Map<string, string>) {
  const here = relocate(finding, sources.get(finding.path) ?? '');
  if (here) return here;
  const { above, lines, below } = finding.anchor;
  const wide = { line: finding.line, anchor: { above: '', lines: [above, ...lines, below], below: '' } };
  const homes = [...sources].filter(([, source]) => lines.length > 0 && relocate(wide, source));
  const [path, source] = (homes.length === 1 && homes[0]) || [];
  const there = source === undefined ? undefined : relocate(finding, source);
  return path && there ? { path, ...there } : undefined;
}
