/** One command of a CMake file. */
export interface CMakeCommand {
  /** In lower case, since CMake ignores the case of commands. */
  name: string;
  /** As written, with their quotes. Inner parentheses are arguments of their own. */
  args: string[];
}

/** Matches the paths of files in the CMake language. */
export const LISTFILE = /(^|\/)CMakeLists\.txt$|\.cmake$/;

/** A bracket comment or argument, a line comment, a parenthesis, or a word with its quoted parts. */
const TOKEN = /#?\[(=*)\[[\s\S]*?(?:\]\1\]|$)|#.*|[()]|(?:"(?:[^"\\]|\\[\s\S])*"?|\\[\s\S]|[^\s()#"\\])+/g;

/** The commands of a CMake file, without its comments. Nothing if it is malformed. */
export function parseCommands(text: string): CMakeCommand[] | undefined {
  const commands: CMakeCommand[] = [];
  let name: string | undefined;
  let depth = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    if (token.startsWith('#')) continue;
    if (depth > 0) {
      depth += Number(token === '(') - Number(token === ')');
      if (depth > 0) commands.at(-1)?.args.push(token);
    } else if (name === undefined && /^\w+$/.test(token)) name = token.toLowerCase();
    else if (name !== undefined && token === '(') {
      commands.push({ name, args: [] });
      [name, depth] = [undefined, 1];
    } else return undefined;
  }
  return depth === 0 && name === undefined ? commands : undefined;
}

/** A command in a form that ignores its layout. */
export const printCommand = ({ name, args }: CMakeCommand): string => `${name}(${args.join(' ')})`;

export const unquote = (argument: string): string => argument.replace(/^"(.*)"$/s, '$1');
