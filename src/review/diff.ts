import { isGenerated } from '../policy/generated.ts';
import { type Change, GITLINK_MODE, type Repository } from '../workspace/repository.ts';
import type { Review } from './finding.ts';

const DIFF_CHARACTERS = 150_000;
const FILE_CHARACTERS = 60_000;

function whyUnreadable({ path, binary, before, after }: Change): string | undefined {
  if ((after ?? before)?.mode === GITLINK_MODE) return 'a submodule';
  if (binary) return 'binary';
  return isGenerated(path) ? 'generated' : undefined;
}

/** Puts the new file's line number before each line, so that the reviewer need not count. */
function numbered(patch: string): string {
  let next: number | undefined;
  const lines = patch.split('\n').map((line) => {
    const header = /^@@ -\S+ \+(\d+)/.exec(line);
    if (header) next = Number(header[1]);
    if (header || next === undefined) return line;
    return /^[ +]/.test(line) ? `${next++}\t${line}` : `\t${line}`;
  });
  return lines.join('\n');
}

/** As much of a change as one reviewer can read, and the files that were left out. */
export async function readableDiff(repository: Repository, base: string, head: string, changes: Change[]) {
  const unread: Review['unread'] = [];
  let diff = '';
  for (const change of changes) {
    let why = whyUnreadable(change) ?? (diff.length > DIFF_CHARACTERS ? 'beyond what one review reads' : undefined);
    const patch = why ? '' : numbered(await repository.diff(base, head, change));
    if (patch.length > FILE_CHARACTERS) why = 'too large';
    if (why) unread.push({ path: change.path, why });
    else diff += `${patch}\n`;
  }
  return { diff, unread };
}
