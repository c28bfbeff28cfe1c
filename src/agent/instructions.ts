import { posix } from 'node:path';
import { pathMatcher } from '../policy/paths.ts';
import { visibleText } from '../text/hidden.ts';
import { keepEnds } from '../text/strings.ts';
import { type Repository, SYMLINK_MODE, type TreeEntry } from '../workspace/repository.ts';
import { findImports, isRule, ruleScope, withoutFrontMatter } from './instruction-files.ts';
import { joinPrompt, tagged } from './prompt.ts';

const MAX_FILE_CHARACTERS = 12_000;
const MAX_RULES = 100;
/** What the rules of one request or tool result, and all the imports of one file, may take. */
const MAX_EXTRA_CHARACTERS = 40_000;
const MAX_IMPORT_DEPTH = 5;
const CONTEXT_LIMITS = { files: 20, fileCharacters: 24_000, characters: 60_000 };
const CONTRIBUTING = String.raw`contributing(?:\.(?:md|rst|txt|adoc))?`;
const AT_ROOT = new RegExp(String.raw`^(?:\.github/copilot-instructions\.md|(?:\.github|docs)/${CONTRIBUTING})$`, 'i');
const ANYWHERE = new RegExp(
  String.raw`^((?:.*?/)??)(?:agents\.md|claude\.md|\.claude/(?:claude|instructions)\.md|${CONTRIBUTING})$`,
  'i',
);

/** A file such as AGENTS.md, and the folder that it applies to. `folder` is empty or ends in a slash. */
type InstructionFile = TreeEntry & { folder: string };

/** A file of `.github/instructions/` or `.claude/rules/`, and the files that it applies to. */
type Rule = { file: TreeEntry; scope: ReturnType<typeof ruleScope> };

/** The key of `#given` for the rules that apply only to some files. It is no folder's name. */
const SCOPED = 'rules';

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
  #rules: Promise<Rule[]> | undefined;

  constructor(repository: Repository, entries: readonly TreeEntry[], context: string[] = []) {
    this.#repository = repository;
    this.#entries = entries;
    this.#context = [...context];
    this.#files = entries.flatMap((entry) => {
      if (isRule(entry.path)) return [];
      const folder = AT_ROOT.test(entry.path) ? '' : ANYWHERE.exec(entry.path)?.[1];
      return folder === undefined ? [] : [{ ...entry, folder }];
    });
  }

  /**
   * The text for a conversation's first request: the root's files, the context files, and those that apply to `paths`,
   * which may be folders or globs.
   */
  async covering(paths: string[]): Promise<string> {
    const atRoot = await this.#give(this.#files.filter(({ folder }) => folder === ''));
    const general = await this.#giveRules((scope) => scope === 'all', '');
    const context = await this.#contextFiles();
    const nested = await this.above(paths);
    if ((await this.#readRules()).length === 0) return joinPrompt(atRoot, context, nested);
    const isNamed = pathMatcher(paths);
    const named = this.#entries.flatMap(({ path }) => (isNamed(path) ? path : []));
    return joinPrompt(atRoot, general, context, nested, await this.#rulesFor(named));
  }

  /** The instruction files of every folder below the root that holds one of `paths`, and the rules for those. */
  async above(paths: string[]): Promise<string> {
    const files = this.#files.filter(({ folder }) => folder && paths.some((path) => `${path}/`.startsWith(folder)));
    return joinPrompt(await this.#give(files), await this.#rulesFor(paths));
  }

  /** Lets the files of subfolders be given again. They come with tool results, which a compaction may clear. */
  forgetNested(): void {
    for (const folder of this.#given.keys()) if (folder) this.#given.delete(folder);
  }

  async #give(files: InstructionFile[]): Promise<string> {
    const parts: string[] = [];
    for (const file of files) parts.push(await this.#withImports(file, file.folder));
    return joinPrompt(...parts);
  }

  #rulesFor(paths: string[]): Promise<string> {
    return this.#giveRules((scope) => scope !== 'all' && paths.some(scope), SCOPED);
  }

  /** The rules that apply, while there is room. The rest are named, and can be viewed. */
  async #giveRules(applies: (scope: Rule['scope']) => boolean, key: string): Promise<string> {
    let text = '';
    const leftOut: string[] = [];
    for (const { file } of (await this.#readRules()).filter(({ scope }) => applies(scope))) {
      if (text.length < MAX_EXTRA_CHARACTERS) text = joinPrompt(text, await this.#withImports(file, key));
      else if (!this.#given.get(key)?.has(file.path)) leftOut.push(file.path);
    }
    return joinPrompt(text, tagged('more_instruction_files', leftOut.join('\n')));
  }

  #readRules(): Promise<Rule[]> {
    const read = async () => {
      const files = this.#entries.filter(({ path }) => isRule(path)).slice(0, MAX_RULES);
      const targets = await Promise.all(files.map((file) => this.#follow(file)));
      const contents = await this.#repository.blobs(files.map((file, index) => (targets[index] ?? file).oid));
      return files.map((file, index) => ({ file, scope: ruleScope(file.path, String(contents[index] ?? '')) }));
    };
    this.#rules ??= read();
    return this.#rules;
  }

  /** A file, and then the files that it imports, nearest first. Each is given once, which also ends a cycle. */
  async #withImports(first: TreeEntry, key: string): Promise<string> {
    const parts: string[] = [];
    const queue = [{ file: first, depth: 0 }];
    let room = MAX_FILE_CHARACTERS + MAX_EXTRA_CHARACTERS;
    for (const { file, depth } of queue) {
      if (room <= 0) break;
      if (depth > 0 && this.#given.get('')?.has(file.path)) continue;
      const written = await this.#unseen(file, key);
      const text = visibleText(
        keepEnds(isRule(file.path) ? withoutFrontMatter(written) : written, MAX_FILE_CHARACTERS),
      );
      parts.push(tagged('instructions', text, { file: file.path }));
      room -= text.length;
      const imports = depth < MAX_IMPORT_DEPTH ? findImports(text, file.path) : [];
      for (const path of imports) {
        const imported = this.#entries.find((entry) => entry.path === path);
        if (imported) queue.push({ file: imported, depth: depth + 1 });
      }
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
    const target = await this.#follow(file);
    // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    if (!target?.mode.startsWith('100') || given.has(target.oid)) return '';
    given.add(target.oid);
    const [content] = await this.#repository.blobs([target.oid]);
    return !content || content.includes(0) ? '' : String(content);
  }

  /** The file that an entry links to, or the entry itself if it is no link. */
  async #follow(link: TreeEntry): Promise<TreeEntry | undefined> {
    if (link.mode !== SYMLINK_MODE) return link;
    const [target] = await this.#repository.blobs([link.oid]);
    const path = posix.join(posix.dirname(link.path), String(target));
    return this.#entries.find((entry) => entry.path === path);
  }
}
