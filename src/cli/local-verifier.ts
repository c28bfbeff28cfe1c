import { createVerifier } from '../verify/verifier.ts';
import type { Verifier, VerifierOptions } from '../verify/verifier-contract.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { withLocalWorkspace } from './local.ts';

/** `target` is the commit that changes are to be merged into. */
type LocalVerifierOptions = Pick<VerifierOptions, 'base' | 'baseBranch' | 'config' | 'onPicture'> & {
  target: string;
  signal: AbortSignal;
};

/** Runs `work` with a verifier for a local repository, and shows its progress. */
export function withLocalVerifier<T>(
  local: LocalRepository,
  { target, ...options }: LocalVerifierOptions,
  work: (verifier: Verifier, workspace: Workspace) => Promise<T>,
): Promise<T> {
  return withLocalWorkspace(local, options.signal, async ({ report, ...context }) => {
    report({ kind: 'phase', phase: 'verifying' });
    const verifier = await createVerifier({
      ...context,
      ...options,
      onto: { commit: target, scope: context.scope },
      onStart: ({ state, command }) => report({ kind: 'started', state, command }),
      onProgress: (command) => report({ kind: 'running', ...command }),
      onRun: (run) => report({ kind: 'ran', run }),
    });
    return work(verifier, context.workspace).finally(() => verifier.close());
  });
}
