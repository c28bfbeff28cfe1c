import { collect } from '../../ecosystems/index.ts';
import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { addedLines, fileName } from '../../text/lines.ts';
import { changesContent } from './normalize.ts';

const SWITCHES = [
  ...collect(({ tampering }) => tampering?.switches),
  { file: /(^|\/)\.?codecov\.ya?ml$/, line: /^(target|threshold): ?[\d"']/, kind: 'threshold-changed' },
];

/** Added lines that turn checks off or down, in files that are otherwise free to change. */
export function findSwitches(file: ChangedFile): Flag[] {
  const { path, status } = file;
  // A new manifest belongs to a new package, while a new dotfile governs the old code.
  if (status === 'added' && !fileName(path).startsWith('.') && !path.startsWith('.')) return [];
  return SWITCHES.filter((rule) => rule.file.test(path)).flatMap((rule) => {
    const line = addedLines(file).find(({ text }) => rule.line.test(text))?.line;
    const message =
      rule.kind === 'threshold-changed'
        ? 'A coverage threshold was changed.'
        : 'This setting turns a check off or alters how it runs.';
    return line && changesContent(file) ? { kind: rule.kind, message, path, line } : [];
  });
}
