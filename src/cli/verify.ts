import { evidenceText, jsonText } from '../report/terminal.ts';
import { isGreen } from '../report/wording.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { makeFolder, writePictures } from './artifacts.ts';
import { localConfig } from './local.ts';
import { findChange, type RangeOptions } from './local-change.ts';
import { withLocalVerifier } from './local-verifier.ts';
import { paintFor } from './screen.ts';

interface VerifyOptions extends RangeOptions {
  target?: string[];
  artifacts?: string;
  json?: boolean;
}

/** `patchproof verify`: prints the evidence for a change, and exits with 0 if its verdict is green. */
export async function verifyCommand(options: VerifyOptions, signal: AbortSignal): Promise<number> {
  const local = await LocalRepository.find(process.cwd());
  const { base, baseBranch, target, commitIn, leftOut } = await findChange(local, options);
  const config = await localConfig(local, target, options.config);
  const { artifacts } = options;
  if (artifacts !== undefined) await makeFolder(artifacts, local.root);
  const pictures = new Map<string, Buffer>();
  const onPicture = (digest: string, png: Buffer) => void pictures.set(digest, png);
  const found = await withLocalVerifier(
    local,
    { base, baseBranch, target, config, signal, onPicture },
    async (verifier, workspace) => verifier.verify({ head: await commitIn(workspace), targets: options.target }),
  );
  const evidence = { ...found, notVerified: [...leftOut, ...found.notVerified] };
  console.log(options.json ? jsonText(evidence) : `\n${evidenceText(paintFor(process.stdout), evidence)}`);
  await writePictures(evidence, pictures, artifacts);
  return isGreen(evidence.verdict) ? 0 : 1;
}
