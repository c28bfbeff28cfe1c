import { evidenceText, jsonText } from '../report/terminal.ts';
import { isGreen } from '../report/wording.ts';
import { createVerifier } from '../verify/verifier.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { localConfig, withLocalWorkspace } from './local.ts';
import { findChange, type RangeOptions } from './local-change.ts';
import { paintFor } from './screen.ts';

interface VerifyOptions extends RangeOptions {
  target?: string[];
  json?: boolean;
}

/** `patchproof verify`: prints the evidence for a change, and exits with 0 if its verdict is green. */
export async function verifyCommand(options: VerifyOptions, signal: AbortSignal): Promise<number> {
  const local = await LocalRepository.find(process.cwd());
  const { base, target, commitIn } = await findChange(local, options);
  const config = await localConfig(local, target, options.config);
  const evidence = await withLocalWorkspace(local, signal, async ({ report, ...context }) => {
    report({ kind: 'phase', phase: 'verifying' });
    const head = await commitIn(context.workspace);
    const verifier = await createVerifier({
      ...context,
      config,
      base,
      onto: { commit: target, scope: context.scope },
      signal,
      onStart: ({ state, command }) => report({ kind: 'started', state, command }),
      onProgress: (command) => report({ kind: 'running', ...command }),
      onRun: (run) => report({ kind: 'ran', run }),
    });
    return verifier.verify({ head, targets: options.target }).finally(() => verifier.close());
  });
  console.log(options.json ? jsonText(evidence) : `\n${evidenceText(paintFor(process.stdout), evidence)}`);
  return isGreen(evidence.verdict) ? 0 : 1;
}
