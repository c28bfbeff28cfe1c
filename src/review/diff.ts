import { createHash } from 'node:crypto';
import { type Hunk, parseHunks } from '../workspace/patch.ts';
import type { Change, Repository } from '../workspace/repository.ts';
import type { Finding } from './finding.ts';

/** The diff of one changed file. */
export interface FileDiff {
  change: Change;
  header: string;
  hunks: Hunk[];
  /** Each hunk's text, or the header alone for a change that has none, such as a plain rename. */
  pieces: { text: string; fingerprint: string }[];
}

/** Reads the diff between two commits, file by file. */
export async function readDiff(repository: Repository, base: string, head: string): Promise<FileDiff[]> {
  const [changes, patch] = await Promise.all([repository.changes(base, head), repository.diff(base, head)]);
  const sections: string[] = [];
  for (const section of patch ? patch.split(/\n(?=diff --git )/) : []) {
    // A file that becomes a link is shown as a removal and an addition under the same title.
    const title = section.slice(0, section.indexOf('\n') + 1);
    if (sections.at(-1)?.startsWith(title)) sections[sections.length - 1] += `\n${section}`;
    else sections.push(section);
  }
  return changes.map((change, index) => {
    const section = sections[index] ?? '';
    const [top = '', ...hunks] = section.split(/\n(?=@@ )/);
    const header = top.replace(/\nindex .*/, '');
    const pieces = hunks.length > 0 ? fingerprinted(hunks) : [{ text: '', fingerprint: digest(header) }];
    return { change, header, hunks: parseHunks(section), pieces };
  });
}

/** Whether a range of lines lies within one hunk. GitHub refuses a whole review if one comment's range does not. */
export function isOnDiff(range: Pick<Finding, 'path' | 'line' | 'endLine'>, files: FileDiff[]): boolean {
  const { path, line, endLine = line } = range;
  const hunks = files.find(({ change }) => change.path === path)?.hunks ?? [];
  return hunks.some(({ start, count }) => line >= start && endLine < start + count);
}

const digest = (text: string) => createHash('sha256').update(text).digest('base64url').slice(0, 16);

/** Gives each hunk a fingerprint. Line numbers are left out, so that a rebase or an edit above does not change it. */
function fingerprinted(hunks: string[]): FileDiff['pieces'] {
  const counts = new Map<string, number>();
  return hunks.map((text) => {
    const content = digest(text.slice(text.indexOf('\n')));
    counts.set(content, (counts.get(content) ?? 0) + 1);
    return { text, fingerprint: `${content}.${counts.get(content)}` };
  });
}

/** Puts the new file's line number before each line of a hunk, so that the reviewer need not count. */
export function numbered(hunk: string): string {
  const [header = '', ...lines] = hunk.split('\n');
  let next = Number(/\+(\d+)/.exec(header)?.[1]);
  return [header, ...lines.map((line) => `${/^[ +]/.test(line) ? next++ : ''}\t${line}`)].join('\n');
}
