/** One word, with its quotes still on. */
const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;

/** Syntax whose meaning depends on what comes before or after it in a chain. */
const CONTROL = /\|\||[;\n(){}`#]|<<|(?<![&<>|])&(?![&>])/;
const CHANGES_SHELL =
  /^(\.|source|set|shopt|unset|eval|exec|exit|trap|alias|pushd|popd|umask|ulimit|read|declare|readonly|!|\[\[)(\s|$)/;

export const ASSIGNMENT = /^[A-Za-z_]\w*=/;

export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function wordsOf(command: string): string[] {
  return command.match(WORD) ?? [];
}

export function unquote(word: string): string {
  return word.replace(
    QUOTED,
    (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\(["\\$`])/g, '$1'),
  );
}

/** The command with quoted text, variables in braces and brace lists blanked out, at the same length. */
function skeleton(command: string): string {
  const blank = (text: string) => '_'.repeat(text.length);
  return command.replace(QUOTED, blank).replace(/\$\{\w+\}|\{[^\s{}]*,[^\s{}]*\}/g, blank);
}

/** Whether it is one program and its arguments, with no pipe, redirection or control syntax. */
export function isSimple(command: string): boolean {
  const bare = skeleton(command);
  return !CONTROL.test(bare) && !/[|<>&'"]/.test(bare);
}

/** The links of a plain `&&` chain. Any other script is one link, since splitting it would change its meaning. */
export function splitChain(script: string): string[] {
  const whole = script.trim();
  const bare = skeleton(whole);
  if (CONTROL.test(bare) || /['"]|\$[?_!]/.test(bare)) return [whole];
  let start = 0;
  const links = bare.split('&&').map(({ length }) => {
    start += length + 2;
    return whole.slice(start - length - 2, start - 2).trim();
  });
  return links.some((link) => link === '' || CHANGES_SHELL.test(link)) ? [whole] : links;
}
