import { posix } from 'node:path';
import { parseDocument } from 'yaml';
import { pathMatcher } from '../policy/paths.ts';
import { codeMasked, findSpans } from '../text/spans.ts';

// The syntax of other coding agents' instruction files: front matter that limits one to some paths, and `@` imports.

const FRONT_MATTER = /^\ufeff?\s*---[ \t]*\r?\n((?:.*\r?\n)*?)---[ \t]*(?:\r?\n|$)/;
const COPILOT_RULE = /^\.github\/instructions\/.+\.instructions\.md$/i;
const CLAUDE_RULE = /^((?:.*?\/)??)\.claude\/rules\/.+\.md$/i;
/** An entry of a list that commas separate. A comma within braces is part of a glob. */
const LIST_ENTRY = /(?:\{[^{}]*\}|[^,\n])+/g;

/** Whether a file is a rule, whose front matter says what it applies to. */
export const isRule = (path: string) => COPILOT_RULE.test(path) || CLAUDE_RULE.test(path);

export const withoutFrontMatter = (text: string) => text.replace(FRONT_MATTER, '');

/** The files that a rule applies to: all of them, or those that a function accepts. */
export function ruleScope(path: string, text: string): 'all' | ((path: string) => boolean) {
  const matter = FRONT_MATTER.exec(text)?.[1]?.replaceAll('\r', '') ?? '';
  const folder = CLAUDE_RULE.exec(path)?.[1];
  const globs = folder === undefined ? readList(matter, 'applyTo') : readList(matter, 'paths|globs');
  // Copilot applies a rule with no `applyTo` only when asked to. Claude applies one with no `paths` to its whole folder.
  if (globs.length === 0 && folder !== undefined) globs.push('**');
  if (!folder && globs.some((glob) => /^\*\*(?:\/\*)?$/.test(glob)) && !globs.some((glob) => glob.startsWith('!')))
    return 'all';
  // As in a `.gitignore`, `*.ts` means such a file in any folder.
  const matches = pathMatcher(globs.map((glob) => glob.replace(/^(!?)(?=[^/]*\*[^/]*$)/, '$1**/')));
  return (file) => file.startsWith(folder ?? '') && matches(file.slice(folder?.length ?? 0));
}

/** A key's values, from a list or from text with commas. People leave globs unquoted, which is not valid YAML. */
function readList(matter: string, key: string): string[] {
  const written = new RegExp(String.raw`^(?:${key})[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)`, 'im').exec(matter)?.[1] ?? '';
  const entries = fromYaml(written) ?? [
    written.replace(/(?:^|\s)#.*/gm, '').replace(/^[ \t]*(?:- |\[)|\]\s*$|["']/gm, ''),
  ];
  return entries.flatMap((entry) => entry.match(LIST_ENTRY) ?? []).flatMap((glob) => glob.trim() || []);
}

function fromYaml(value: string): string[] | undefined {
  // To YAML, a leading `*` is an alias and a leading `!` a tag.
  if (/(?:^|\n\s*-|[[,])\s*[*!]/.test(value.replace(/"[^"]*"|'[^']*'/g, ''))) return undefined;
  const document = parseDocument(`key:${value}`, { schema: 'failsafe' });
  if (document.errors.length > 0) return undefined;
  const entries = [document.toJS().key].flat();
  return entries.every((entry) => typeof entry === 'string') ? entries : undefined;
}

/**
 * The paths that the file at `from` may import with `@path`, outside code. A sentence's punctuation may follow one, so
 * each comes as written and without that. One that leaves the repository matches none of its files.
 */
export function findImports(text: string, from: string): string[] {
  const written = codeMasked(text, findSpans(text)).match(/(?<=(?:^|[\s(*_])@)(?:\\ |[^\s\0])+/gm) ?? [];
  const names = written
    .filter((name) => !/^[/~]/.test(name))
    .flatMap((name) => [name, name.replace(/#.*|[.,;:!?)*_]{1,5}$/, '')]);
  return [...new Set(names.map((name) => posix.join(posix.dirname(from), name.replaceAll('\\ ', ' '))))];
}
