import { FILE_SHAPE, listOptions } from './options.ts';

const KEYS = [...new Set(listOptions(FILE_SHAPE).map(({ name }) => name.replace(/.*\./, '')))].join('|');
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
 * Ways to read a text that is not valid as it stands, in rounds of growing boldness. The readings of one round are
 * equally likely, as nothing says how wide a tab was meant to be.
 */
export function repairCandidates(text: string): string[][] {
  const indented = [2, 4, 8].map((width) =>
    text.replace(/^[ \t\u3000]+(?:-\t)?|^-\t/gm, (indent) => expanded(indent.replaceAll('\u3000', '  '), width)),
  );
  const punctuated = indented.map((reading) => reading.replace(TIGHT_KEY, '$1: '));
  const tried = new Set([text]);
  return [indented, punctuated].map((round) => round.filter((reading) => !tried.has(reading) && tried.add(reading)));
}

function expanded(indent: string, width: number): string {
  return indent.split('\t').reduce((left, right) => left + ' '.repeat(width - (left.length % width)) + right);
}
