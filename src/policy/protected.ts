import { pathMatcher } from './paths.ts';

/** Some file systems ignore case. */
const ANY_CASE = { anyCase: true };

/** What steers CI or the next agent. */
const isDefault = pathMatcher(['.github', '**/AGENTS.md', '**/CLAUDE.md', '**/.claude/instructions.md'], ANY_CASE);
/** As a glob this would take in source files such as `contributing-page.tsx`. */
const CONTRIBUTING = [/(^|\/)CONTRIBUTING[^/]*$/, /(^|\/)contributing(\.(md|rst|txt|adoc))?$/i];

/** `globs` are read as generously as a `.gitignore` is. Their exceptions never reach the defaults. */
export function isProtected(path: string, globs: string[]): boolean {
  const generous = globs
    .map((glob) => glob.replace(/^(!?)(?=[^/]*\*[^/]*$)/, '$1**/'))
    .flatMap((glob) => (/(?<!\*)\*$/.test(glob) ? [glob, `${glob}/**`] : glob));
  return CONTRIBUTING.some((name) => name.test(path)) || isDefault(path) || pathMatcher(generous, ANY_CASE)(path);
}
