import { posix } from 'node:path';
import { fileRole } from '../policy/file-roles.ts';
import { isGenerated } from '../policy/generated.ts';
import { pathMatcher } from '../policy/paths.ts';
import { type Change, GITLINK_MODE } from '../workspace/repository.ts';
import { type FileDiff, numbered } from './diff.ts';
import type { Review } from './record.ts';

/** The size of a chunk: enough to see related files together, and little enough to read with care. */
const MAX_CHUNK_CHARACTERS = 60_000;
const MAX_CHUNK_FILES = 60;
const MAX_FILE_CHARACTERS = 120_000;
const SENSITIVE =
  /auth|secur|crypt|passw|secret|token|permission|session|payment|billing|migrat|sql|sandbox|\.github\//i;
/** Source files. One NUL byte makes git call a file binary, which must not get code past a review. */
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|php|sh|c|cc|cpp|h|cs|swift)$/;
const PROSE = /\.(md|mdx|rst|txt|adoc)$/i;

/** The part of a change that one reviewer reads. */
export interface Chunk {
  paths: string[];
  diff: string;
}

interface Item {
  path: string;
  text: string;
  risk: number;
}

function whyNeverRead({ path, binary, before, after }: Change, ignored: (path: string) => boolean): string | undefined {
  if (ignored(path)) return 'ignored by the configuration';
  if ((after ?? before)?.mode === GITLINK_MODE) return 'a submodule';
  if (binary) return 'binary';
  return isGenerated(path) ? 'generated' : undefined;
}

function riskScore({ path, status, added, removed }: Change): number {
  const kind = PROSE.test(path) ? 0 : fileRole(path) === 'source' ? 20 : 10;
  // Code that others already call is likelier to break something than code that is new.
  return (
    kind +
    (kind > 10 && SENSITIVE.test(path) ? 20 : 0) +
    (status === 'added' ? 0 : 3) +
    Math.min(6, Math.log2(1 + added + removed))
  );
}

/** `parser.ts`, `parser.test.ts` and `test_parser.py` share a stem. */
function fileStem(path: string): string {
  return posix
    .basename(path)
    .replace(/\..*/, '')
    .replace(/^test[_-]|[_-](test|spec)$|Tests?$/, '')
    .toLowerCase();
}

/** Splits what has not been `seen` of a change among reviewers: related files together, the riskiest first. */
export function splitIntoChunks(files: FileDiff[], seen: Map<string, string[]>, ignore: string[]) {
  const ignored = pathMatcher(ignore);
  const unread: Review['unread'] = [];
  const items: Item[] = [];
  let unchanged = 0;
  for (const { change, header, pieces } of files) {
    const { path } = change;
    const known = new Set(seen.get(path));
    const fresh = pieces.filter(({ fingerprint }) => !known.has(fingerprint));
    // When a push only takes a hunk back, what remains of the file has to be read again without it.
    const shown = fresh.length === 0 && known.size > pieces.length ? pieces : fresh;
    const why = whyNeverRead(change, ignored);
    const text = why ? '' : [header, ...shown.flatMap(({ text }) => (text ? numbered(text) : []))].join('\n');
    if (why) unread.push({ path, why, owed: why === 'binary' && CODE.test(path) });
    else if (shown.length === 0) unchanged++;
    else if (text.length > MAX_FILE_CHARACTERS) unread.push({ path, why: 'too large', owed: true });
    else items.push({ path, text, risk: riskScore(change) });
  }
  return { chunks: packChunks(groupRelated(items)), unread, unchanged };
}

/** Groups files by folder, with each test beside the code of the same name, and puts the riskiest groups first. */
function groupRelated(items: Item[]): Item[][] {
  const isCode = ({ path }: Item) => fileRole(path) === 'source';
  const folders = new Map(items.filter(isCode).map(({ path }) => [fileStem(path), posix.dirname(path)]));
  const groups = Map.groupBy(
    items,
    (item) => (!isCode(item) && folders.get(fileStem(item.path))) || posix.dirname(item.path),
  );
  const riskiest = (group: Item[]) => group.reduce((most, { risk }) => Math.max(most, risk), 0);
  const byRisk = (all: Item[][]) =>
    all
      .map((group) => ({ group, risk: riskiest(group) }))
      .sort((a, b) => b.risk - a.risk)
      .map(({ group }) => group);
  return byRisk([...groups.values()]).map((group) =>
    byRisk([...Map.groupBy(group, ({ path }) => fileStem(path)).values()]).flat(),
  );
}

/** Fills chunks with the groups, in their order. */
function packChunks(groups: Item[][]): Chunk[] {
  const chunks: Chunk[] = [];
  const fits = (into: Chunk, items: Item[]) =>
    into.paths.length + items.length <= MAX_CHUNK_FILES &&
    items.reduce((size, { text }) => size + text.length, into.diff.length) <= MAX_CHUNK_CHARACTERS;
  for (const group of groups) {
    for (const [index, item] of group.entries()) {
      let current = chunks.at(-1);
      // A group starts a new chunk rather than be split, unless it is too large for any.
      if (!current || !fits(current, index === 0 ? group : [item])) {
        current = { paths: [], diff: '' };
        chunks.push(current);
      }
      current.paths.push(item.path);
      current.diff += `${item.text}\n`;
    }
  }
  return chunks;
}
