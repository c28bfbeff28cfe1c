/** Characters in one workflow or action. */
export const MAX_FILE_LENGTH = 500_000;
/** Characters in one step's script, with its expressions filled in. */
const MAX_SCRIPT_LENGTH = 30_000;
/** The shell's parser needs memory by the square of a pipeline's length. */
const MAX_PIPES = 1000;
export const MAX_NESTING = 40;
/** Values in one file, with each alias counted as all that it stands for. */
export const MAX_VALUES = 50_000;
export const MAX_ALIASES = 200;
/** The same as GitHub's. */
export const MAX_MATRIX_LEGS = 256;
/** Reusable workflows and composite actions inside one another. The same as GitHub's. */
export const MAX_CALL_DEPTH = 10;
/** Characters in one trigger's `paths` or `paths-ignore`. */
export const MAX_FILTER_LENGTH = 10_000;
export const MAX_WORKFLOWS = 200;
/** Steps in one workflow, over all legs and calls. */
const MAX_STEPS = 20_000;
/** Characters that one workflow's expressions and steps read and write. */
const MAX_CHARACTERS = 30_000_000;
const MAX_TOTAL_CHARACTERS = 4 * MAX_CHARACTERS;
/** About the work that a step takes, however short it is. */
const CHARACTERS_PER_STEP = 1000;

/** Why a file cannot be read. The message follows the file's name in a sentence. */
export class UnreadableFile extends Error {
  readonly file: string;
  readonly line: number;

  constructor(reason: string, file: string, line = 1) {
    super(reason);
    this.file = file;
    this.line = line;
  }
}

/** Refuses a script that the shell's parser should not be given. */
export function checkScriptSize(script: string, { file, line }: { file: string; line: number }): void {
  const refuse = (limit: string) => new UnreadableFile(`has a script of more than ${limit}`, file, line);
  if (script.length > MAX_SCRIPT_LENGTH) throw refuse(`${MAX_SCRIPT_LENGTH} characters`);
  if (script.split('|').length > MAX_PIPES + 1) throw refuse(`${MAX_PIPES} pipes`);
}

/** Bounds the work on one workflow, since matrices, calls and expressions multiply one another. */
export class Allowance {
  readonly #file: string;
  readonly #total: { characters: number };
  #steps = 0;
  #characters = 0;

  /** `total` is shared by all of a tree's workflows. */
  constructor(file: string, total: { characters: number }) {
    this.#file = file;
    this.#total = total;
  }

  countStep(): void {
    if (++this.#steps > MAX_STEPS) throw new UnreadableFile(`expands to more than ${MAX_STEPS} steps`, this.#file);
    this.countCharacters(CHARACTERS_PER_STEP);
  }

  countCharacters(count: number): void {
    this.#characters += count;
    this.#total.characters += Math.min(count, MAX_CHARACTERS);
    if (this.#characters > MAX_CHARACTERS) throw new UnreadableFile('expands to too much text', this.#file);
    if (this.#total.characters > MAX_TOTAL_CHARACTERS) {
      throw new UnreadableFile('expands to too much text, together with the workflows before it', this.#file);
    }
  }
}
