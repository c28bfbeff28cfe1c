import { FILE_SHAPE, listOptions } from './options.ts';

const KEYS = [...new Set(listOptions(FILE_SHAPE).map(({ name }) => name.replace(/.*\./, '')))].join('|');
/** A known key whose colon has no space after it, or is a full-width one. */
const TIGHT_KEY = new RegExp(`^( *(?:- +)?(?:${KEYS})) *(?::(?=\\S)|：)`, 'gim');
const FENCE = /^(?:`{3,}|~{3,})[ \t]*(?:ya?ml)?[ \t]*$/i;

/** The file's text, without what editors, chat windows and web pages add to it. Every line keeps its number. */
export function removePasteArtifacts(text: string): string {
  const lines = text
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .replace(/[\u200b\u2060\ufeff]/g, '')
    .split(/\r*\n|\r/);
  const [first, last] = [lines.findIndex((line) => line.trim()), lines.findLastIndex((line) => line.trim())];
  if (FENCE.test(lines[first] ?? '') && FENCE.test(lines[last] ?? '')) [lines[first], lines[last]] = ['', ''];
  return lines.join('\n');
}

/**
 * Repairs to try on a text that is not valid: first of tabs, then also of colons. Each group has one candidate for
 * each likely width of a tab, and none of those is more likely than another.
 */
export function repairCandidates(text: string): string[][] {
  const indented = [2, 4, 8].map((width) =>
    text.replace(/^[ \t\u3000]+(?:-\t)?|^-\t/gm, (indent) => expandTabs(indent.replaceAll('\u3000', '  '), width)),
  );
  const punctuated = indented.map((candidate) => candidate.replace(TIGHT_KEY, '$1: '));
  const tried = new Set([text]);
  return [indented, punctuated].map((round) =>
    round.filter((candidate) => !tried.has(candidate) && tried.add(candidate)),
  );
}

function expandTabs(indent: string, width: number): string {
  return indent.split('\t').reduce((left, right) => left + ' '.repeat(width - (left.length % width)) + right);
}
