import picomatch from 'picomatch';

/** Why the App may never write a path, if it may not. Checked before each edit and again on the final diff. */
export function whyUnwritable(path: string): string | undefined {
  if (isGitMetadata(path)) return `${path} is git's own metadata.`;
  if (/^\.github\/workflows(\/|$)/i.test(path)) {
    return `${path} is a workflow, and the App does not hold GitHub's \`workflows\` permission.`;
  }
  return undefined;
}

export function isGitMetadata(path: string): boolean {
  return path.split('/').some((part) => part.toLowerCase() === '.git');
}

/**
 * Tells whether a path is one of `patterns`, lies under one, or matches one as a glob. A pattern that starts with `!`
 * makes an exception to the others.
 */
export function pathMatcher(patterns: string[], { anyCase = false } = {}): (path: string) => boolean {
  const compiled = (written: string[]) => {
    const plain = written.map((pattern) => pattern.replace(/^\.?\/|\/$/g, '')).filter(Boolean);
    const globs = plain.map(coerce).flatMap((glob) => (glob.endsWith('*') ? glob : [glob, `${glob}/**`]));
    const matches = picomatch(globs, { dot: true, nonegate: true, flags: anyCase ? 'is' : 's' });
    return (path: string) => plain.some((name) => path === name || path.startsWith(`${name}/`)) || matches(path);
  };
  const wanted = compiled(patterns.filter((pattern) => !pattern.startsWith('!')));
  const excepted = compiled(patterns.flatMap((pattern) => (pattern.startsWith('!') ? pattern.slice(1) : [])));
  return (path) => wanted(path) && !excepted(path);
}

/** `(auth)` is a folder's name, not a group, and the space in `{a, b}` is part of no name. */
function coerce(glob: string): string {
  return glob
    .replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, '\\($1\\)')
    .replace(/\{[^{}]*\}/g, (choices) => choices.replace(/\s*([{,}])\s*/g, '$1'));
}

/** Some file systems ignore case. */
const ANY_CASE = { anyCase: true };

/** What steers CI or the next agent. */
const isDefault = pathMatcher(
  ['.github', '**/AGENTS.md', '**/CLAUDE.md', '**/.claude/instructions.md', '**/.claude/rules'],
  ANY_CASE,
);
/** As a glob this would take in source files such as `contributing-page.tsx`. */
const CONTRIBUTING = [/(^|\/)CONTRIBUTING[^/]*$/, /(^|\/)contributing(\.(md|rst|txt|adoc))?$/i];

/** `globs` are read as generously as a `.gitignore` is. Their exceptions never reach the defaults. */
export function isProtected(path: string, globs: string[]): boolean {
  const generous = globs
    .map((glob) => glob.replace(/^(!?)(?=[^/]*\*[^/]*$)/, '$1**/'))
    .flatMap((glob) => (/(?<!\*)\*$/.test(glob) ? [glob, `${glob}/**`] : glob));
  return CONTRIBUTING.some((name) => name.test(path)) || isDefault(path) || pathMatcher(generous, ANY_CASE)(path);
}
