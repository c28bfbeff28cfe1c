import { stripVTControlCharacters } from 'node:util';
import { escapeControl, withoutInvisible } from '../text/hidden.ts';
import { redact } from '../text/redact.ts';

const ZERO_WIDTH_SPACE = '\u200b';
/** The part of an address that GitHub turns into a reference to an issue, a pull request or a discussion. */
export const ISSUE_URL = /\/(?:issues|pulls?|discussions)\/+(?=[\d%])/gi;
export const VERDICT = '(?:proven|passed|flagged|unverified|failed)\\b';
export const ICON =
  '(?:[✅☑✔✓🟢⚠❔❌]\\ufe0f?|:(?:(?:white|heavy)_check_mark|ballot_box_with_check|green_circle|warning|grey_question|x):)';
/** An icon before a verdict's name, with which untrusted text could pose as the App's headline. */
export const VERDICT_ICON = new RegExp(`${ICON}(?=\\P{L}{0,20}(?:${VERDICT}|is ready for review))`, 'giu');
/** Characters that a terminal obeys, or that reverse the direction of text. */
const CONTROL = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a repository or the model, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return redact(withoutInvisible(stripVTControlCharacters(text)));
}

/** Breaks anything that looks like one of the App's markers. Scripts search a comment's source, even inside code. */
export const unmarked = (text: string) => text.replace(/(?<=<!--\s{0,9}\/?patchproof)(?=:)/gi, ZERO_WIDTH_SPACE);

/** Code as it was written, except that secrets are redacted, markers broken and control codes spelt out. */
export function exact(text: string): string {
  return unmarked(redact(text.toWellFormed())).replace(CONTROL, escapeControl);
}

/** Keeps GitHub from reading a mention or an issue reference, without changing how the text looks. */
export function defuse(text: string): string {
  return unmarked(text)
    .replace(/@(?=[\w-]|$)|#(?=\d|$)|\bGH-(?=\d|$)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(ISSUE_URL, `$&${ZERO_WIDTH_SPACE}`);
}
