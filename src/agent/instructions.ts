import { posix } from 'node:path';
import { pathMatcher } from '../policy/paths.ts';
import { visibleText } from '../text/hidden.ts';
import { keepEnds } from '../text/strings.ts';
import { type Repository, SYMLINK_MODE, type TreeEntry } from '../workspace/repository.ts';
import { joinPrompt, tagged } from './prompt.ts';

const MAX_FILE_CHARACTERS = 12_000;
const CONTEXT_LIMITS = { files: 20, fileCharacters: 24_000, characters: 60_000 };
const CONTRIBUTING = String.raw`contributing(?:\.(?:md|rst|txt|adoc))?`;
const AT_ROOT = new RegExp(String.raw`^(?:\.github/copilot-instructions\.md|(?:\.github|docs)/${CONTRIBUTING})$`, 'i');
const ANYWHERE = new RegExp(
  String.raw`^((?:.*?/)??)(?:agents\.md|claude\.md|\.claude/(?:claude|instructions)\.md|${CONTRIBUTING})$`,
  'i',
);

/** A file such as AGENTS.md, and the folder that it applies to. `folder` is empty or ends in a slash. */
type InstructionFile = TreeEntry & { folder: string };

/**
 * Reads the instruction and context files of a commit that maintainers merged. One conversation gets each file once.
 */
export class Instructions {
  readonly #repository: Repository;
  readonly #entries: readonly TreeEntry[];
  readonly #files: InstructionFile[];
  /** For each folder, the paths and blob ids that the conversation has been given. */
  readonly #given = new Map<string, Set<string>>();
  /** The repository's `context` patterns, until their files have been given. */
  readonly #context: string[];

  constructor(repository: Repository, entries: readonly TreeEntry[], context: string[] = []) {
    this.#repository = repository;
    this.#entries = entries;
    this.#context = [...context];
    this.#files = entries.flatMap((entry) => {
      const folder = AT_ROOT.test(entry.path) ? '' : ANYWHERE.exec(entry.path)?.[1];
      return folder === undefined ? [] : [{ ...entry, folder }];
    });
  }

  /**
   * The text for a conversation's first request: the root's files, the context files, and those that apply to `paths`.
   */
  async covering(paths: string[]): Promise<string> {
    const atRoot = await this.#give(this.#files.filter(({ folder }) => folder === ''));
    return joinPrompt(atRoot, await this.#contextFiles(), await this.above(paths));
  }

  /** The instruction files of every folder below the root that holds one of `paths`. */
  above(paths: string[]): Promise<string> {
    return this.#give(
      this.#files.filter(({ folder }) => folder && paths.some((path) => `${path}/`.startsWith(folder))),
    );
  }

  /** Lets the files of subfolders be given again. They come with tool results, which a compaction may clear. */
  forgetNested(): void {
    for (const folder of this.#given.keys()) if (folder) this.#given.delete(folder);
  }

  async #give(files: InstructionFile[]): Promise<string> {
    const parts: string[] = [];
    for (const file of files) {
      const text = await this.#unseen(file, file.folder);
      parts.push(tagged('instructions', visibleText(keepEnds(text, MAX_FILE_CHARACTERS)), { file: file.path }));
    }
    return joinPrompt(...parts);
  }

  /**
   * The files that the `context` setting names, while there is room. The model is told of the rest, and can view them.
   */
  async #contextFiles(): Promise<string> {
    const parts: string[] = [];
    const leftOut = new Set<string>();
    let room = CONTEXT_LIMITS.characters;
    let reads = CONTEXT_LIMITS.files;
    for (const pattern of this.#context.splice(0)) {
      const matches = pathMatcher([pattern]);
      const files = this.#entries.filter(({ path }) => matches(path));
      if (files.length === 0)
        parts.push(
          `The repository's \`context\` setting names ${pattern}, which matches no file. Say so in your result.`,
        );
      for (const file of files.filter(({ path }) => !this.#given.get('')?.has(path))) {
        const text = reads-- > 0 ? keepEnds(await this.#unseen(file, ''), CONTEXT_LIMITS.fileCharacters) : undefined;
        if (text === undefined || text.length > room) leftOut.add(file.path);
        else {
          room -= text.length;
          parts.push(tagged('context', visibleText(text), { file: file.path }));
        }
      }
    }
    return joinPrompt(...parts, tagged('more_context_files', keepEnds([...leftOut].join('\n'), 2000)));
  }

  /** A file's text, or nothing if it is not text or the conversation has it already. */
  async #unseen(file: TreeEntry, folder: string): Promise<string> {
    const given = this.#given.get(folder) ?? new Set();
    if (given.has(file.path)) return '';
    this.#given.set(folder, given.add(file.path));
    const target = file.mode === SYMLINK_MODE ? await this.#follow(file) : file;
    // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    if (!target?.mode.startsWith('100') || given.has(target.oid)) return '';
    given.add(target.oid);
    const [content] = await this.#repository.blobs([target.oid]);
    return !content || content.includes(0) ? '' : String(content);
  }

  async #follow(link: TreeEntry): Promise<TreeEntry | undefined> {
    const [target] = await this.#repository.blobs([link.oid]);
    const path = posix.join(posix.dirname(link.path), String(target));
    return this.#entries.find((entry) => entry.path === path);
  }
}
