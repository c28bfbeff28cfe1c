import type { Change } from '../workspace/repository.ts';
import { relocate } from './anchors.ts';
import type { Recorded } from './record.ts';
import { type Laboratory, passesNow } from './repro.ts';

/**
 * Brings earlier findings up to a new head: where their lines are now, and whether their tests pass. Without `mayRun`,
 * a reproduced finding stays as it was.
 */
export async function followUp(lab: Laboratory, findings: Recorded[], changes: Change[], mayRun: boolean) {
  const paths = [...new Set([...findings, ...(findings.length > 0 ? changes : [])].map(({ path }) => path))];
  const contents = await lab.repository.blobs(paths.map((path) => `${lab.head}:${path}`));
  const sources = new Map(paths.map((path, index) => [path, String(contents[index] ?? '')]));

  const followed: { finding: Recorded; located: boolean }[] = [];
  for (const earlier of findings) {
    const place = locate(earlier, sources);
    const finding = { ...earlier, ...place };
    const { repro, proof, state } = finding;
    if (state !== 'dismissed' && repro && proof) {
      const passes = mayRun ? await passesNow(lab, repro, proof) : undefined;
      if (passes !== undefined) finding.state = passes ? 'fixed' : 'open';
    } else if (state !== 'dismissed' && finding.anchor.lines.length > 0) finding.state = place ? 'open' : 'outdated';
    followed.push({ finding, located: place !== undefined });
  }
  return followed;
}

/** In its own file or, if it has left that, in the one changed file that holds its lines between the same neighbours. */
function locate(finding: Recorded, sources: Map<string, string>) {
  const here = relocate(finding, sources.get(finding.path) ?? '');
  if (here) return here;
  const { above, lines, below } = finding.anchor;
  const wide = { line: finding.line, anchor: { above: '', lines: [above, ...lines, below], below: '' } };
  const homes = [...sources].filter(([, source]) => lines.length > 0 && relocate(wide, source));
  const [path, source] = (homes.length === 1 && homes[0]) || [];
  const there = source === undefined ? undefined : relocate(finding, source);
  return path && there ? { path, ...there } : undefined;
}
