import type { Change } from '../workspace/repository.ts';
import { relocate } from './anchors.ts';
import type { RecordedFinding } from './record.ts';
import { passesNow, type ReproContext } from './repro.ts';

/**
 * Brings earlier findings up to a new head: where their lines are now, and whether their tests pass. Without `mayRun`,
 * a reproduced finding stays as it was.
 */
export async function followUp(
  reproContext: ReproContext,
  findings: RecordedFinding[],
  changes: Change[],
  mayRun: boolean,
) {
  const paths = [...new Set([...findings, ...(findings.length > 0 ? changes : [])].map(({ path }) => path))];
  const contents = await reproContext.repository.blobs(paths.map((path) => `${reproContext.head}:${path}`));
  const sources = new Map(paths.map((path, index) => [path, String(contents[index] ?? '')]));

  const followed: { finding: RecordedFinding; located: boolean }[] = [];
  for (const earlier of findings) {
    const range = locate(earlier, sources);
    const finding = { ...earlier, ...range };
    const { repro, proof, state } = finding;
    if (state !== 'dismissed' && repro && proof) {
      const passes = mayRun ? await passesNow(reproContext, repro, proof) : undefined;
      if (passes !== undefined) finding.state = passes ? 'fixed' : 'open';
    } else if (state !== 'dismissed' && finding.anchor.lines.length > 0) finding.state = range ? 'open' : 'outdated';
    followed.push({ finding, located: range !== undefined });
  }
  return followed;
}

/** In its own file or, if it has left that, in the one changed file that holds its lines between the same neighbours. */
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
