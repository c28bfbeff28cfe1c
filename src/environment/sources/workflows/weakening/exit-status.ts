import { type Node, parse, walk } from '../../../../syntax/parser.ts';

/** What becomes of a command's failure: it `fails` the step, is `ignored`, or the command is `conditional` and may not run. */
export type FailureEffect = 'fails' | 'ignored' | 'conditional';

const FAILS_LATER = /\bexit\s+("?\$|[1-9])|\bexit\s*([;}\n]|$)|\bfalse\b|=\$\?|=(1|true)\b/;
const BRANCH = /^(if_statement|elif_clause|while_statement|case_item|function_definition)$/;

/** Gives the effect of a failure of the command that starts at an offset. `shell` is the command line that runs the script. */
export function failureEffects(script: string, shell: string): (offset: number) => FailureEffect {
  const root = parse('bash', script)?.root;
  if (!root || !/\b(ba|z)?sh\b/.test(shell)) return () => 'fails';
  const text = (node: Node | undefined) => (node ? script.slice(node.start, node.end) : '');
  const commands = new Map([...walk(root)].filter(({ type }) => type === 'command').map((node) => [node.start, node]));
  const statements = root.children.filter(({ isNamed, type }) => isNamed && type !== 'comment');
  const looksAtStatus = /\$\?|PIPESTATUS/.test(script);
  const hasPipefail = /-\w*o pipefail/.test(`${shell} ${script}`) && !/\+\w*o pipefail/.test(script);
  const waits = /\bwait +["$]/.test(script);
  const stops = /(^|\s)-\w*e/.test(shell) || /^[ \t]*set -\w*e/m.test(script);
  const goesOnFrom = stops ? script.search(/^[ \t]*set \+(\w*e|o errexit)/m) : 0;
  const end = statements.find((node) => /^(exit( 0)?$|trap .{0,200}\bexit 0)/.test(text(node)))?.start ?? script.length;
  const failsLater = FAILS_LATER.test(script);

  function effectIn(parent: Node, node: Node): FailureEffect | undefined {
    const [before, after] = [parent.children[node.index - 1], parent.children[node.index + 1]];
    if (after?.type === '&' && !waits) return 'ignored';
    if (after?.type === '||' && !FAILS_LATER.test(text(parent.children[node.index + 2]))) return 'ignored';
    if (after?.type === '|' && !hasPipefail && !looksAtStatus) return 'ignored';
    // A retry follows the same command.
    if (before?.type === '||' && !text(parent.children[0]).includes(text(node))) return 'conditional';
    if (!BRANCH.test(parent.type)) return undefined;
    if (node.field !== 'condition') return 'conditional';
    return failsLater ? undefined : 'ignored';
  }

  return (offset) => {
    if (offset > end) return 'ignored';
    const isLast = offset >= (statements.at(-1)?.start ?? 0);
    if (goesOnFrom >= 0 && offset >= goesOnFrom && !isLast && !looksAtStatus) return 'ignored';
    const effects: (FailureEffect | undefined)[] = [];
    for (let node = commands.get(offset); node?.parent; node = node.parent) effects.push(effectIn(node.parent, node));
    return effects.includes('ignored') ? 'ignored' : effects.includes('conditional') ? 'conditional' : 'fails';
  };
}
