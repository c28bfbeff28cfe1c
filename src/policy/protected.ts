import picomatch from 'picomatch';

/** What steers CI or the next agent. */
const DEFAULTS = ['.github/**', '**/AGENTS.md', '**/CLAUDE.md', '**/.claude/instructions.md'];
/** As a glob this would take in source files such as `contributing-page.tsx`. */
const CONTRIBUTING = [/(^|\/)CONTRIBUTING[^/]*$/, /(^|\/)contributing(\.(md|rst|txt|adoc))?$/i];

/** A glob that names a folder protects what it holds. Case is ignored, as some file systems ignore it. */
export function isProtected(path: string, globs: string[]): boolean {
  const patterns = [...DEFAULTS, ...globs]
    .map((glob) => glob.replace(/^\.?\//, '').replace(/\/$/, ''))
    .flatMap((glob) => (glob ? [glob, `${glob}/**`] : []));
  return (
    CONTRIBUTING.some((name) => name.test(path)) ||
    picomatch.isMatch(path, patterns, { dot: true, nocase: true, flags: 'is' })
  );
}
