import type { Environment } from '../environment/environment.ts';
import type { Session } from '../environment/session.ts';
import { quote } from '../text/quote.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { parseHunks } from '../workspace/patch.ts';
import type { Repository, TreeEntry } from '../workspace/repository.ts';
import { alignable, partlyFormatted, splitLines, toPieces } from './format-ranges.ts';

const FORMAT_TIMEOUT_MS = 120_000;

/** A file's blob ids: at the checkout's commit, as the coder wrote it, and as the formatter would have it. */
interface Versions {
  entry: TreeEntry;
  base: string;
  written: string;
  formatted: string;
}

/** Formats some files as they stand in the tree of the coder's work, or with other contents. */
type Format = (files: TreeEntry[]) => Promise<{ passed: boolean; oids: Map<string, string> }>;

/**
 * Formats files of a checkout, and says whether a formatter ran. A file that is new or was formatted before gets all
 * that the formatter does; any other, only what touches its edited lines. A formatter that fails leaves a file as it
 * is: the checks will say what is wrong with it.
 */
export async function formatFiles(
  session: Session,
  environment: Environment,
  checkout: Checkout,
  paths: string[],
): Promise<boolean> {
  const { repository, signal, config } = session;
  if (config.format === false) return false;
  const detected = environment.projects.flatMap(({ formatter }) => formatter ?? []);
  const formatters = config.format ? [{ command: config.format, files: /./ }] : detected;
  if (!paths.some((path) => formatters.some(({ files }) => files.test(path)))) return false;

  const tree = await checkout.snapshot();
  const run = async (from: string, chosen: string[]) => {
    const script = formatScript(formatters, chosen);
    const { exitCode } = await session.executionHost.sandbox.run({
      folders: checkout.folders,
      script,
      timeoutMs: FORMAT_TIMEOUT_MS,
      signal,
    });
    return { passed: exitCode === 0, changes: await repository.changes(from, await checkout.snapshot()) };
  };
  const format: Format = async (files) => {
    const from = await repository.editTree(tree, files);
    await checkout.restore(from);
    const { passed, changes } = await run(
      from,
      files.map(({ path }) => path),
    );
    const entries = [...files, ...changes.flatMap(({ after }) => after ?? [])];
    return { passed, oids: new Map(entries.map(({ path, oid }) => [path, oid])) };
  };

  const { passed, changes } = await run(tree, paths);
  if (changes.length === 0) return true;
  // Some formatters follow imports, and a configured one may ignore its arguments.
  const wanted = changes.filter(({ path, status }) => status === 'modified' && paths.includes(path));
  const bases = new Map(
    (await repository.changes(checkout.commit, tree)).map(({ path, before }) => [path, before?.oid]),
  );
  const existing = wanted.flatMap(({ path, before, after }): Versions[] => {
    const base = bases.get(path);
    return base && before && after ? [{ entry: after, base, written: before.oid, formatted: after.oid }] : [];
  });
  const narrowed = await narrow(repository, format, await unformattedBefore(format, existing, passed));
  await checkout.restore(await repository.editTree(tree, [...wanted.flatMap(({ after }) => after ?? []), ...narrowed]));
  return true;
}

function formatScript(formatters: { command: string; files: RegExp }[], paths: string[]): string {
  const steps = formatters.flatMap(({ command, files }) => {
    const chosen = paths.filter((path) => files.test(path)).map((path) => quote(path.replace(/^-/, './-')));
    const existing = `files=(); for file in ${chosen.join(' ')}; do [ -f "$file" ] && files+=("$file"); done`;
    return chosen.length > 0 ? `${existing}; [ \${#files[@]} = 0 ] || ${command} "\${files[@]}" || failed=1` : [];
  });
  return ['failed=0', ...steps, 'exit $failed'].join('\n');
}

/** The files that the formatter changes on the base, or fails on there although it `passes` on the coder's work. */
async function unformattedBefore(format: Format, files: Versions[], passes: boolean): Promise<Versions[]> {
  if (files.length === 0) return [];
  const { passed, oids } = await format(files.map(({ entry, base }) => ({ ...entry, oid: base })));
  if (passed || !passes) return files.filter(({ entry, base }) => oids.get(entry.path) !== base);
  if (files.length === 1) return files;
  const found: Versions[] = [];
  for (const file of files) found.push(...(await unformattedBefore(format, [file], passes)));
  return found;
}

/**
 * Each file with only its edited lines formatted. Such a mixture is kept only if the formatter makes of it exactly what it
 * made of the file as written, which shows that it is the same, valid code. Otherwise the file stays as written.
 */
async function narrow(repository: Repository, format: Format, files: Versions[]): Promise<TreeEntry[]> {
  const drafts = [];
  for (const file of files) drafts.push({ ...file, options: await mixtures(repository, file) });
  const chosen: TreeEntry[] = [];
  for (let open = drafts; open.length > 0; ) {
    const tried = open.map((file) => ({ file, entry: { ...file.entry, oid: file.options.shift() ?? file.written } }));
    const unsure = tried.filter(({ file, entry }) => entry.oid !== file.written && entry.oid !== file.formatted);
    const results = unsure.length > 0 ? (await format(unsure.map(({ entry }) => entry))).oids : undefined;
    const refused = unsure.filter(({ file, entry }) => results?.get(entry.path) !== file.formatted);
    chosen.push(...tried.filter((one) => !refused.includes(one)).map(({ entry }) => entry));
    open = refused.map(({ file }) => file);
  }
  return chosen;
}

/** The blobs of `partlyFormatted`. Text is read as Latin-1, which keeps the bytes of any encoding. */
async function mixtures(repository: Repository, { base, written, formatted }: Versions): Promise<string[]> {
  const store = (text: string) => repository.writeBlob(Buffer.from(text, 'latin1'));
  const diff = async (from: string, to: string) =>
    parseHunks(
      await repository.git.text(['diff', '--no-ext-diff', '--no-textconv', '--text', '--unified=0', from, to]),
    );
  const blobs = await repository.blobs([written, formatted]);
  const [before = [], after = []] = blobs.map((blob) => splitLines(blob?.toString('latin1') ?? ''));
  const pieces = toPieces(before, after, await diff(await store(alignable(before)), await store(alignable(after))));
  return Promise.all([...new Set(partlyFormatted(pieces, await diff(base, written)))].map(store));
}
