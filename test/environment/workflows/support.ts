import { stringify } from 'yaml';
import { digest, Tree } from '../../../src/ecosystems/shared/tree.ts';

export const CI = '.github/workflows/ci.yml';

/** A tree of these files. One that is not text is written as YAML. */
export function treeWith(files) {
  const texts = new Map(
    Object.entries(files).map(([path, file]) => [
      path,
      typeof file === 'string' ? file : stringify(file, { aliasDuplicateObjects: false }),
    ]),
  );
  return new Tree(
    [...texts].map(([path, text]) => ({ path, mode: '100644', oid: digest(text) })),
    texts,
  );
}

/** A job that checks out the repository. A step that is text is a `run`. */
export const job = (steps, more = {}) => ({
  'runs-on': 'ubuntu-latest',
  steps: [{ uses: 'actions/checkout@v4' }, ...steps.map((step) => (typeof step === 'string' ? { run: step } : step))],
  ...more,
});

/** A workflow for pull requests with one job. */
export const workflow = (steps, more = {}, top = {}) => ({
  on: 'pull_request',
  jobs: { ci: job(steps, more) },
  ...top,
});

/** An expression, as a workflow writes it. */
export const x = (source) => `\${{ ${source} }}`;
