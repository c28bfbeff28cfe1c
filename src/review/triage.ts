import { parseHunks } from '../workspace/patch.ts';
import type { Change, Repository } from '../workspace/repository.ts';
import { anchoredText, fitsHunks, inOrder } from './anchors.ts';
import { type Finding, type PlacedFinding, severity } from './finding.ts';

const MAX_INLINE = 15;
const COMPLIMENT =
  /^(nice|good|great|excellent|well done|looks good|lgtm)\b(?!.*\b(but|however|not|fails?|breaks?)\b)/is;

/** Drops what asks for no change, and says of the rest whether GitHub will take it as an inline comment. */
export async function triage(
  findings: Finding[],
  repository: Repository,
  range: { base: string; head: string; changes: Change[] },
): Promise<PlacedFinding[]> {
  const gravity = (finding: Finding) => severity.options.indexOf(finding.severity);
  const placed: PlacedFinding[] = [];
  for (const finding of findings.map(inOrder).sort((a, b) => gravity(a) - gravity(b))) {
    const source = String((await repository.read(range.head, finding.path)) ?? '');
    if (finding.suggestion?.replace(/\n$/, '') === anchoredText(finding, source)) continue;
    if (finding.severity === 'minor' && !finding.suggestion && COMPLIMENT.test(`${finding.title} ${finding.body}`))
      continue;
    const change = range.changes.find(({ path }) => path === finding.path);
    const hunks = change ? parseHunks(await repository.diff(range.base, range.head, change)) : [];
    const room = placed.filter(({ inline }) => inline).length < MAX_INLINE;
    placed.push({ ...finding, inline: room && fitsHunks(finding, hunks) });
  }
  return placed;
}
