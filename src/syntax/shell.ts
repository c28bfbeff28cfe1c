import { ancestor, loadGrammar, type Node, parse, walk } from './parser.ts';

// Every check is a shell command, so this grammar is always needed.
await loadGrammar('bash');

/** One word of a shell command. */
export interface Word {
  /** As written. */
  raw: string;
  /** Without its quotes. Expansions are left as written. */
  text: string;
  start: number;
}

/** Matches a word that sets a variable. */
export const ASSIGNMENT = /^[A-Za-z_]\w*=/;

const COMMAND = /^(command|declaration_command|unset_command|variable_assignments?|test_command)$/;
/** Each runs its body under a condition or many times, and so counts as a command of its own. */
const CONTROL = /^(for|c_style_for|case)_statement$|^function_definition$/;
const QUOTED = /^(string|raw_string|ansi_c_string)$/;
/** What the words of a command may be made of without running or deciding anything. */
const PLAIN_WORD =
  /^(command_name|word|number|concatenation|brace_expression|simple_expansion|expansion|(special_)?variable_name)$/;
const JOINS_COMMANDS = /^(program|list|pipeline|redirected_statement)$/;
const CHANGES_SHELL =
  /^(\.|source|set|shopt|unset|eval|exec|exit|trap|alias|pushd|popd|umask|ulimit|read|declare|readonly|!|\[\[)(\s|$)/;

const isUnquoted = ({ type }: Node) => !QUOTED.test(type);

/** The simple commands of a script, in order, without their redirections. */
export function simpleCommands(script: string): Word[][] {
  const root = parse('bash', script)?.root;
  return (root ? [...walk(root, isUnquoted)] : []).flatMap((node) => {
    if (CONTROL.test(node.type)) return [toWords(script, node.children.slice(0, 1))];
    if (!COMMAND.test(node.type) || COMMAND.test(node.parent?.type ?? '')) return [];
    const parts = node.type === 'variable_assignment' ? [node] : node.children;
    const own = parts.filter(({ type }) => !type.endsWith('_redirect'));
    const words = toWords(script, [...own, ...afterRedirections(node)]);
    return words.length > 0 ? [words] : [];
  });
}

/** The grammar takes the `b` of `run > a b` for a second destination, and hangs it on the whole list. */
function afterRedirections(command: Node): Node[] {
  const statement = ancestor(command, ({ end }) => end > command.end);
  const redirections = statement?.type === 'redirected_statement' ? statement.children.slice(1) : [];
  return redirections.flatMap(({ children }) => children.filter(({ field }) => field === 'destination').slice(1));
}

/** Nodes that touch are one word. */
function toWords(script: string, nodes: Node[]): Word[] {
  const words: Word[] = [];
  for (const node of nodes.filter(({ start, end }) => end > start)) {
    const word = { raw: script.slice(node.start, node.end), text: literal(script, node), start: node.start };
    const last = words.at(-1);
    if (!last || last.start + last.raw.length < node.start) words.push(word);
    else Object.assign(last, { raw: last.raw + word.raw, text: last.text + word.text });
  }
  return words;
}

function literal(script: string, node: Node): string {
  const raw = script.slice(node.start, node.end);
  if (node.type === 'raw_string') return raw.slice(1, -1);
  if (node.type === 'string') return raw.slice(1, -1).replace(/\\(["\\$`])/g, '$1');
  if (node.type === 'word') return raw.replace(/\\(.)/gs, '$1');
  const isJoined = /^(command_name|concatenation|variable_assignment)$/.test(node.type);
  return isJoined ? node.children.map((child) => literal(script, child)).join('') : raw;
}

/** The words of all of a script's commands, with their quotes still on. */
export const shellWords = (script: string): string[] =>
  simpleCommands(script).flatMap((words) => words.map(({ raw }) => raw));

/** A word as the shell would pass it on, apart from its expansions. */
export function unquote(word: string): string {
  return /['"\\]/.test(word) ? (simpleCommands(`: ${word}`)[0]?.[1]?.text ?? word) : word;
}

/** A script's nodes, if it is one statement made only of plain commands and of the node types that `also` matches. */
function plainNodes(script: string, also: RegExp): Node[] | undefined {
  const tree = parse('bash', script);
  if (!tree || tree.errors.length > 0 || tree.root.children.length > 1) return undefined;
  const nodes = [...walk(tree.root, isUnquoted)];
  const isPlain = ({ type, isNamed, children }: Node) =>
    (!isNamed || [COMMAND, PLAIN_WORD, QUOTED, also].some((types) => types.test(type))) &&
    (type !== 'expansion' || children.length === 3);
  return nodes.every(isPlain) ? nodes : undefined;
}

/** Whether it is one program and its arguments, with no pipe, redirection or control syntax. */
export const isSimple = (command: string): boolean =>
  !command.endsWith('\n') && plainNodes(command, /^program$/) !== undefined;

/** The steps of a plain `&&` chain. Any other script is one step, since splitting it would change its meaning. */
export function splitChain(script: string): string[] {
  const whole = script.trim();
  const nodes = plainNodes(
    whole,
    /^(program|list|pipeline|redirected_statement|file_\w+|\w+ary_expression|test_operator)$/,
  );
  const operators = nodes?.filter(({ isNamed, parent }) => !isNamed && JOINS_COMMANDS.test(parent?.type ?? '')) ?? [];
  if (operators.some(({ type }) => type === '||') || /\$[?_!]/.test(whole)) return [whole];
  const cuts = operators.filter(({ type }) => type === '&&');
  const steps = [...cuts, undefined].map((cut, at) => whole.slice(cuts[at - 1]?.end, cut?.start).trim());
  return steps.some((step) => CHANGES_SHELL.test(step)) ? [whole] : steps;
}

/** A statement at the top of a script. */
export interface Statement {
  text: string;
  /** It ends in `&`, which `text` leaves out. */
  isBackground: boolean;
}

/** A list such as `[ -f a ] && b`, whose left side asks a question. */
const CONDITION = /^(!|\[\[?|test|command -v|which|grep|cmp|git grep)\s|&& exit\b/;

/**
 * The statements of a script in order, with plain `&&` chains taken apart. Nothing if it does not parse. Under `set -e` only
 * a script's last line fails by a condition or a `!`, so any other such statement gets a last line that does nothing.
 */
export function splitStatements(script: string): Statement[] | undefined {
  const tree = parse('bash', script);
  if (!tree || tree.errors.length > 0) return undefined;
  const last = tree.root.children.findLast(({ type, isNamed }) => isNamed && type !== 'comment');
  return tree.root.children.flatMap(({ type, isNamed, start, end }, index, siblings) => {
    if (!isNamed || type === 'comment') return [];
    const text = script.slice(start, end).trim();
    const isBackground = siblings[index + 1]?.type === '&';
    const isCondition =
      type === 'negated_command' ||
      (text.includes('&&') && /^(list|redirected_statement)$/.test(type) && CONDITION.test(text));
    if (isCondition && !isBackground) return { text: start === last?.start ? text : `${text}\n:`, isBackground };
    const isWhole = isBackground || /^(\[|test\s|command -v|which\s)/.test(text);
    return (isWhole ? [text] : splitChain(text)).map((one) => ({
      text: one.replace(/^(\\\n\s*)+|(\s*\\)+$/g, ''),
      isBackground,
    }));
  });
}
