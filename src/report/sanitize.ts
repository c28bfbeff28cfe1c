import { stripVTControlCharacters } from 'node:util';
import { escapeControl, withoutInvisible } from '../text/hidden.ts';
import { redact } from '../text/redact.ts';

const ZERO_WIDTH_SPACE = '\u200b';
export const ISSUE_URL = /\/(?:issues|pulls?|discussions)\/+(?=[\d%])/gi;
export const VERDICT = '(?:proven|passed|flagged|unverified|failed)\\b';
export const ICON =
  '(?:[✅☑✔✓🟢⚠❔❌]\\ufe0f?|:(?:(?:white|heavy)_check_mark|ballot_box_with_check|green_circle|warning|grey_question|x):)';
export const VERDICT_ICON = new RegExp(`${ICON}(?=\\P{L}{0,20}(?:${VERDICT}|is ready for review))`, 'giu');
/** What a terminal obeys, or what turns text round, when a comment is read there. */
const CONTROL = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a repository or the model, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return redact(withoutInvisible(stripVTControlCharacters(text)));
}

/** Scripts look for the App's markers in a comment's source, where code hides nothing. */
export const unmarked = (text: string) => text.replace(/(?<=<!--\s{0,9}\/?patchproof)(?=:)/gi, ZERO_WIDTH_SPACE);

/** Code as it was written, but for secrets, markers and control codes, which are spelt out. */
export function exact(text: string): string {
  return unmarked(redact(text.toWellFormed())).replace(CONTROL, escapeControl);
}

/** Keeps GitHub from reading a mention or an issue reference, without changing how the text looks. */
export function defuse(text: string): string {
  return unmarked(text)
    .replace(/@(?=[\w-]|$)|#(?=\d|$)|\bGH-(?=\d|$)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(ISSUE_URL, `$&${ZERO_WIDTH_SPACE}`);
}
