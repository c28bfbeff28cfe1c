import { isDeepStrictEqual } from 'node:util';
import { syntaxFor } from '../../ecosystems/index.ts';
import { manifestAt } from './embedded-settings.ts';
import { graftInlineTests } from './inline-tests.ts';

/**
 * For a file that holds both code and tests or test settings: version `code` with the test parts of version `tests`.
 * Exactly `code` when those parts are the same, and nothing for any other kind of file.
 */
export function graftTests({ path, code, tests }: { path: string; code: string; tests: string }): string | undefined {
  const inline = syntaxFor(path)?.inlineTests;
  if (inline) return inline.test(code) || inline.test(tests) ? graftInlineTests(path, code, tests) : undefined;
  const manifest = manifestAt(path);
  if (!manifest) return undefined;
  const [own, wanted] = [manifest.read(code), manifest.read(tests)];
  return own && wanted && !isDeepStrictEqual(own, wanted) ? manifest.graft(code, tests) : code;
}
