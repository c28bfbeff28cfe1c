import type { ChangedFile } from '../../text/lines.ts';
import { addedLines, fileName, numberedLines } from '../../text/lines.ts';
import { quote } from '../../text/quote.ts';
import { readChangedFiles } from '../../workspace/changed-files.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type EvalContext, withVerifier } from '../context.ts';
import { isCode, Unusable, type UpstreamFix } from '../tasks/upstream.ts';

/** A shorter line could be in any file. */
const MIN_DISTINCT_LENGTH = 16;
const SEARCH_TIMEOUT_MS = 10 * 60_000;
const MARK = 'copy: ';

/**
 * Sets up the base as the agent will find it, and names an installed file that is a later version of one that the fix
 * changed. A project's own tools often depend on a release of it, under its name or vendored.
 */
export async function installedFix(
  evalRepository: EvalContext,
  history: Workspace,
  upstream: UpstreamFix,
): Promise<string | undefined> {
  const { repository } = history;
  const code = (await repository.changes(upstream.tested, upstream.fixed)).filter(isCode);
  const script = (await readChangedFiles(repository, code)).flatMap(searchFor).join('\n');
  if (!script) return undefined;
  const own = new Set((await repository.entries(upstream.base)).map(({ path }) => `./${path}`));
  const checkout = await history.checkout(upstream.base);
  try {
    const { output, timedOut } = await withVerifier(evalRepository, history, upstream.base, async (verifier) => {
      await verifier.prepare(checkout);
      const { executionHost, signal } = evalRepository;
      return executionHost.sandbox.run({ folders: checkout.folders, script, timeoutMs: SEARCH_TIMEOUT_MS, signal });
    });
    if (timedOut) throw new Unusable('Its dependencies could not be searched for the fix in time.');
    const copies = output.split('\n').flatMap((line) => (line.startsWith(MARK) ? line.slice(MARK.length) : []));
    return copies.find((path) => !own.has(path))?.replace(/^\.\//, '');
  } finally {
    await checkout.remove();
  }
}

/** Prints each file of the same name that has one of the fix's new lines, and a third of all the fixed file's. */
function searchFor(file: ChangedFile): string[] {
  const distinctive = (lines: { text: string }[]) =>
    [...new Set(lines.map(({ text }) => text.trim()))].filter((text) => text.length >= MIN_DISTINCT_LENGTH);
  const fresh = distinctive(addedLines(file)).filter((text) => !file.before.includes(text));
  if (file.type !== 'text' || fresh.length === 0) return [];
  const all = distinctive(numberedLines(file.after));
  const name = fileName(file.path).replace(/[*?[\\]/g, '\\$&');
  return [
    `fresh=$(mktemp); printf %s ${quote(fresh.join('\n'))} > "$fresh"`,
    `all=$(mktemp); printf %s ${quote(all.join('\n'))} > "$all"`,
    `grep -rlsF --include=${quote(name)} -f "$fresh" . ~ | while IFS= read -r path; do`,
    `  [ $(grep -oFf "$all" "$path" | sort -u | wc -l) -lt ${Math.ceil(all.length / 3)} ] || echo "${MARK}$path"`,
    'done',
  ];
}
