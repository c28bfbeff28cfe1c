import { createHash } from 'node:crypto';
import type { Repository, TreeEntry } from '../../workspace/repository.ts';

/** The files whose content detection reads. Of the others it needs only names and ids. */
const READ =
  /(^|\/)(package\.json|turbo\.jsonc?|\.gitattributes|conftest\.py|test(?!_)\w*\.py)$|^(lerna\.json|pnpm-workspace\.yaml|pnpm-lock\.yaml|\.npmrc|\.nvmrc|\.node-version|\.python-version|\.pre-commit-config\.yaml|pyproject\.toml|setup\.(py|cfg)|tox\.ini|\.?pytest\.(ini|toml)|go\.(mod|work)|Cargo\.toml|rust-toolchain(\.toml)?|pom\.xml|(GNUm|M|m)akefile)$/;

/** Read only where there is no sign of pytest, since a large project has many megabytes of them. */
const PYTHON_TESTS = /(^|\/)(test\w*|tests?\/__init__)\.py$/;
const OF_PYTEST = /(^|\/)(conftest\.py|pytest\.ini)$/;

/** A committed tree, as detection sees it. */
export class Tree {
  readonly paths: string[];
  readonly #entries: Map<string, TreeEntry>;
  readonly #texts: Map<string, string>;

  private constructor(entries: readonly TreeEntry[], texts: Map<string, string>) {
    this.paths = entries.map(({ path }) => path);
    this.#entries = new Map(entries.map((entry) => [entry.path, entry]));
    this.#texts = texts;
  }

  static async read(repository: Repository, commit: string): Promise<Tree> {
    const entries = await repository.entries(commit);
    const usesPytest = entries.some(({ path }) => OF_PYTEST.test(path));
    const isRead = (path: string) => READ.test(path) || (!usesPytest && PYTHON_TESTS.test(path));
    const wanted = entries.filter(({ path }) => isRead(path) && !path.includes('node_modules/'));
    const blobs = await repository.blobs(wanted.map(({ oid }) => oid));
    const texts = wanted.map(
      ({ path }, index) => [path, blobs[index]?.toString().replace(/^\uFEFF/, '') ?? ''] as const,
    );
    return new Tree(entries, new Map(texts));
  }

  has(...anyOf: string[]): boolean {
    return anyOf.some((path) => this.#entries.has(path));
  }

  hasMatch(pattern: RegExp): boolean {
    return this.paths.some((path) => pattern.test(path));
  }

  hasFolder(folder: string): boolean {
    return folder === '' || this.paths.some((path) => path.startsWith(`${folder}/`));
  }

  withMode(mode: string): string[] {
    return this.paths.filter((path) => this.#entries.get(path)?.mode === mode);
  }

  /** Empty if the file is absent. */
  text(path: string): string {
    return this.#texts.get(path) ?? '';
  }

  /** Nothing if the file is malformed: the repository's own tools will say so, in their words. */
  parse(path: string, parser: (text: string) => unknown): unknown {
    try {
      return parser(this.text(path));
    } catch {
      return undefined;
    }
  }

  /** Changes when the name or content of any chosen file does. */
  fingerprint(chosen: (path: string) => boolean): string {
    return digest(this.paths.filter(chosen).map((path) => this.#entries.get(path)));
  }
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}
