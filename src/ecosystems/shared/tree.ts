import { createHash } from 'node:crypto';
import { isInside, joinPath } from './folders.ts';

interface Entry {
  path: string;
  mode: string;
  oid: string;
}

/** A committed tree, as detection sees it: every path, and the text of the files that an ecosystem `reads`. */
export class Tree {
  readonly paths: string[];
  /** The folder of the repository that its paths start at; empty for the root. */
  readonly dir: string;
  /** The whole repository. */
  readonly root: Tree;
  readonly #entries: Map<string, Entry>;
  readonly #texts: Map<string, string>;

  constructor(entries: readonly Entry[], texts: Map<string, string>, place?: { root: Tree; dir: string }) {
    this.dir = place?.dir ?? '';
    this.root = place?.root ?? this;
    this.paths = entries.map(({ path }) => path);
    this.#entries = new Map(entries.map((entry) => [entry.path, entry]));
    this.#texts = texts;
  }

  /** One folder, as if it were a repository of its own. */
  within(folder: string): Tree {
    if (folder === '') return this;
    const entries = [...this.#entries.values()]
      .filter(({ path }) => path.startsWith(`${folder}/`))
      .map((entry) => ({ ...entry, path: entry.path.slice(folder.length + 1) }));
    return new Tree(entries, this.#texts, { root: this.root, dir: joinPath(this.dir, folder) });
  }

  /** A path under `~/` that no project in another folder shares, so that each keeps its own install. */
  home(path: string): string {
    return this.dir === '' ? `~/${path}` : `~/.projects/${digest(this.dir).slice(0, 8)}/${path}`;
  }

  /** The repository's own path for one that starts at this tree, and may lead out of it. */
  locate(...path: string[]): string {
    return joinPath(this.dir, ...path);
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
    return this.#texts.get(this.locate(path)) ?? '';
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

  /** Changes with any chosen file at or under `places`, which are the repository's own paths. */
  fingerprintAt(places: string[], chosen: RegExp = /^/): string {
    return this.root.fingerprint((path) => places.some((place) => isInside(path, place)) && chosen.test(path));
  }
}

/** The SHA-256 of a value's JSON. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}
