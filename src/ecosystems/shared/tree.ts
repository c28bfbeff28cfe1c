import { createHash } from 'node:crypto';

interface Entry {
  path: string;
  mode: string;
  oid: string;
}

/** A committed tree, as detection sees it: every path, and the text of the files that an ecosystem `reads`. */
export class Tree {
  readonly paths: string[];
  readonly #entries: Map<string, Entry>;
  readonly #texts: Map<string, string>;

  constructor(entries: readonly Entry[], texts: Map<string, string>) {
    this.paths = entries.map(({ path }) => path);
    this.#entries = new Map(entries.map((entry) => [entry.path, entry]));
    this.#texts = texts;
  }

  has(...candidates: string[]): boolean {
    return candidates.some((path) => this.#entries.has(path));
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

/** The SHA-256 of a value's JSON. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}
