import { posix } from 'node:path';
import picomatch from 'picomatch';
import { matcher } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isGenerated } from '../../policy/generated.ts';
import { isGitMetadata, pathMatcher } from '../../policy/paths.ts';
import { fileName } from '../../text/lines.ts';
import type { Checkout } from '../../workspace/checkout.ts';

/** Files that are ignored because they hold someone's credentials. */
const CREDENTIALS =
  /^(\.env(\.(?!example$|sample$|template$).+)?|.+\.env|\.(npmrc|netrc|pypirc|envrc)|id_(rsa|ecdsa|ed25519)|(secrets?|credentials?)(\.(json|ya?ml|toml|ini|txt))?|.+\.(pem|key|p12|pfx|jks|keystore))$/i;
/** What package managers and test runners write. */
const isToolOutput = matcher(({ files }) => [files?.installed ?? [], files?.stray ?? []].flat(), /(^|\/)\.\w+_cache\//);

/** Whether a plan's entry is for files of one type in one folder, such as `test/data/*.log`. */
const isNarrow = (pattern: string) => /^[^*?{]+\/[^/]*\*[^/]*\.\w+$/.test(pattern);

/**
 * Whether a file that git ignores belongs in the commit. A command's output does only if the plan singles it out,
 * since a wide glob such as `test/**` also covers what the tests leave behind.
 */
export function belongsInCommit(path: string, planned: string[], madeBy: 'editor' | 'command'): boolean {
  const isNamed = planned.some((pattern) => posix.normalize(pattern) === path);
  const isFixture = fileRole(path) === 'fixture';
  if (CREDENTIALS.test(fileName(path)) || isToolOutput(path)) return isFixture && isNamed;
  if (isGenerated(path) && !isFixture) return isNamed && madeBy === 'editor';
  return isNamed || pathMatcher(madeBy === 'editor' ? planned : planned.filter(isNarrow))(path);
}

/**
 * Watches the files that git ignores in a coder's checkout. Planned ones are committed anyway; the rest are reported.
 */
export class IgnoredFiles {
  readonly #checkout: Checkout;
  readonly #planned: string[];
  /** The files that were there before the coder began, and so come from set-up. */
  readonly #present = new Set<string>();
  readonly #created = new Set<string>();

  private constructor(checkout: Checkout, planned: string[]) {
    this.#checkout = checkout;
    this.#planned = planned;
  }

  /** Starts watching a checkout whose set-up has finished. */
  static async watch(checkout: Checkout, planned: string[]): Promise<IgnoredFiles> {
    const files = new IgnoredFiles(checkout, planned);
    for (const path of await files.#findPlanned()) files.#present.add(path);
    return files;
  }

  /** Handles a file that the editor created. Returns what to tell the coder, if it will not be committed. */
  async onCreate(path: string): Promise<string | undefined> {
    if ((await this.#checkout.ignored([path])).length === 0) return undefined;
    if (belongsInCommit(path, this.#planned, 'editor')) {
      await this.#checkout.track([path]);
      return undefined;
    }
    this.#created.add(path);
    return `Git ignores ${path}, so it will not be committed and the checks will not see it. If the change needs it and it holds no secret, give it a path that is not ignored, or add an exception to .gitignore.`;
  }

  /** Tracks the planned files that commands have made. */
  async trackPlanned(): Promise<void> {
    await this.#checkout.track((await this.#findPlanned()).filter((path) => !this.#present.has(path)));
  }

  /** The files that the editor created and that no commit will hold. */
  leftOut(): Promise<string[]> {
    return this.#checkout.ignored([...this.#created]);
  }

  async #findPlanned(): Promise<string[]> {
    const patterns = this.#planned
      .map((pattern) => posix.normalize(pattern))
      .filter((pattern) => !/^(\/|\.\.\/)|\0/.test(pattern) && !isGitMetadata(pattern));
    const folders = patterns.filter(isNarrow).map((pattern) => picomatch.scan(pattern).base);
    const ignored = await this.#checkout.ignored(patterns, folders.filter(Boolean));
    return ignored.filter((path) => belongsInCommit(path, this.#planned, 'command'));
  }
}
