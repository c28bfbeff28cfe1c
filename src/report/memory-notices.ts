import type { MemoryEntry } from '../memory/entry.ts';
import { count } from '../text/strings.ts';
import { code, fitted, inline, list, paragraphs } from './markdown.ts';

function line({ id, kind, text, source, files }: MemoryEntry): string {
  const origin = [kind, source.by && `by ${code(source.by)}`, `from ${code(`#${source.number}`)}`]
    .filter(Boolean)
    .join(' ');
  const rests = files.length > 0 ? `, on ${files.map(({ path }) => code(path)).join(', ')}` : '';
  return `${code(id)} ${inline(text, 600)} (${origin}${rests})`;
}

const listed = (before: string, entries: MemoryEntry[], after?: string) =>
  fitted((share) => paragraphs(before, list(entries, Math.ceil(300 * share), line), after));

export const rememberedNotice = (entry: MemoryEntry) =>
  listed(
    'Later runs on this repository will be told:',
    [entry],
    `To take it back, comment \`/agent forget ${entry.id}\`.`,
  );

export const forgottenNotice = (entries: MemoryEntry[]) =>
  listed(`${count(entries.length, 'entry was', 'entries were')} forgotten:`, entries);

/** `unknown` are the words of a command that named no entry. */
export function memoryNotice(entries: MemoryEntry[], unknown: string): string {
  if (entries.length === 0) return 'Nothing is remembered about this repository.';
  return listed(
    `${unknown ? `${code(unknown)} names no single entry, so nothing` : 'Nothing'} was forgotten. This is what is remembered:`,
    entries,
    'An entry is ignored once its files have changed. Comment `/agent forget` with ids, or with `all`.',
  );
}
