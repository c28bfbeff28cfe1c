import { posix } from 'node:path';
import type { ScriptResolver } from '../ecosystems/api.ts';
import { collect } from '../ecosystems/index.ts';
import type { Step } from '../ecosystems/shared/project.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { ASSIGNMENT, isSimple, shellWords, splitChain, unquote } from '../syntax/shell.ts';
import { quote } from '../text/quote.ts';

type Context = Omit<Step, 'command'>;

/** Scripts that call each other in a circle stop being expanded here. */
const MAX_DEPTH = 8;
const MAX_CALLS = 2000;

/** Returns a function that gives the steps of a script in order, with the tree's package scripts written out. */
export function scriptExpander(tree: Tree): (script: string) => Step[] {
  const resolvers = collect(({ scripts }) => scripts?.(tree));
  return (script) => expand(script, resolvers);
}

function expand(script: string, resolvers: ScriptResolver[]): Step[] {
  let budget = MAX_CALLS;

  function chain(text: string, outer: Context, depth: number): Step[] {
    const steps: Step[] = [];
    let context = outer;
    for (const command of splitChain(text)) {
      const [first, ...rest] = shellWords(command);
      const simple = isSimple(command);
      if (first === 'cd') {
        const cwd = simple && rest.length === 1 ? folderFrom(context.cwd, rest[0] ?? '') : undefined;
        if (cwd === undefined) return [{ ...outer, command: text.trim() }];
        context = {
          ...context,
          cwd,
          prelude: [...context.prelude, `cd ${quote(posix.relative(`/${context.cwd}`, `/${cwd}`) || '.')}`],
        };
      } else if (simple && (first === 'export' || shellWords(command).every((word) => ASSIGNMENT.test(word)))) {
        context = { ...context, prelude: [...context.prelude, command] };
      } else steps.push(...((simple && called(command, context, depth)) || [{ ...context, command }]));
    }
    return steps;
  }

  function called(command: string, context: Context, depth: number): Step[] | undefined {
    if (depth >= MAX_DEPTH || budget-- <= 0) return undefined;
    const scripts = resolvers.map((resolve) => resolve(shellWords(command), context)).find(Boolean);
    return scripts?.flatMap(({ command, ...inner }) => chain(command, inner, depth + 1));
  }

  return chain(script, { cwd: '', prelude: [] }, 0);
}

/** Nothing unless the word plainly names a folder inside the checkout. */
function folderFrom(cwd: string, word: string): string | undefined {
  if (/[$*?~[]|^['"]?[-/]/.test(word)) return undefined;
  const folder = posix.join(cwd, unquote(word)).replace(/\/$/, '');
  if (folder.startsWith('..')) return undefined;
  return folder === '.' ? '' : folder;
}
