import picomatch from 'picomatch';

/** What steers CI or the next agent. */
const DEFAULTS = ['.github/**', '**/AGENTS.md', '**/CLAUDE.md', '**/.claude/instructions.md'];
/** As a glob this would take in source files such as `contributing-page.tsx`. */
const CONTRIBUTING = [/(^|\/)CONTRIBUTING[^/]*$/, /(^|\/)contributing(\.(md|rst|txt|adoc))?$/i];

/** One of `globs` that starts with `!` makes an exception to the others, never to the defaults. */
export function isProtected(path: string, globs: string[]): boolean {
  const exceptions = globs.flatMap((glob) => (glob.startsWith('!') ? glob.slice(1) : []));
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  return (
    CONTRIBUTING.some((name) => name.test(path)) ||
    matches(path, DEFAULTS) ||
    (matches(path, wanted) && !matches(path, exceptions))
  );
}

/** A glob that names a folder covers what it holds. Case is ignored, as some file systems ignore it. */
function matches(path: string, globs: string[]): boolean {
  const patterns = globs
    .map((glob) => glob.replace(/^\.?\//, '').replace(/\/$/, ''))
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : []));
  return picomatch.isMatch(path, patterns, { dot: true, flags: 'is' });
}
