import { isLockfile } from '../../policy/generated.ts';
import type { Attempt } from '../states/result.ts';
import { type Findings, listSome, mergeFindings } from './findings.ts';

const PROSE = /\.(md|mdx|rst|adoc|txt)$/i;

/**
 * Commands that changed tracked files. A build that does so on head alone shows that what is committed is stale, and a
 * suite that does may have passed on files other than the committed ones.
 */
export function judgeRewrites(base: Attempt, head: Attempt): Findings {
  const listSteps = ({ rewrote, checks }: Attempt) => [
    { name: 'setup', kind: 'setup', rewrote },
    ...checks.map(({ run, rewrote }) => ({ ...run, rewrote })),
  ];
  const usual = new Set(listSteps(base).flatMap(({ rewrote }) => rewrote));
  return mergeFindings(
    ...listSteps(head).map(({ name, kind, rewrote }) => {
      const paths = rewrote.filter((path) => !isLockfile(path) && !PROSE.test(path));
      const what = `The command "${name}" rewrote tracked files`;
      const unusual = kind === 'lint' || kind === 'format' ? [] : paths.filter((path) => !usual.has(path));
      if (unusual[0]) {
        const message = `${what} on head that it leaves alone on the base: ${listSome(unusual)}.`;
        return { flags: [{ kind: 'tracked-files-rewritten', message, path: unusual[0] }] };
      }
      return {
        notVerified: paths[0] ? [`${what} (${listSome(paths)}); later checks ran on the committed versions.`] : [],
      };
    }),
  );
}
