import { posix } from 'node:path';
import { ASSIGNMENT, isSimple, shellWords, splitChain, unquote } from '../../syntax/shell.ts';
import { quote } from '../../text/quote.ts';
import type { Step } from './ecosystem.ts';
import type { Packages } from './node-packages.ts';
import { scriptCalls } from './node-script-calls.ts';

type Context = Omit<Step, 'command'>;

/** Scripts that call each other in a circle stop being expanded here. */
const MAX_DEPTH = 8;
const MAX_LINKS = 2000;

/** The commands that a script comes down to, in order, with the package scripts that it names written out. */
export function expand(script: string, packages: Packages | undefined): Step[] {
  let budget = MAX_LINKS;

  function chain(text: string, outer: Context, depth: number): Step[] {
    const links: Step[] = [];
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
      } else links.push(...((simple && called(command, context, depth)) || [{ ...context, command }]));
    }
    return links;
  }

  function called(command: string, context: Context, depth: number): Step[] | undefined {
    if (!packages || depth >= MAX_DEPTH || budget-- <= 0) return undefined;
    const words = shellWords(command);
    const start = words.findIndex((word) => !ASSIGNMENT.test(word) && word !== 'cross-env' && word !== 'env');
    const exports = words.slice(0, start).flatMap((word) => (ASSIGNMENT.test(word) ? `export ${word}` : []));
    return scriptCalls(words.slice(start), context, packages)?.flatMap(
      ({ owner, name, args, prerequisite = context.prerequisite }) =>
        (packages.runsHooks ? [`pre${name}`, name, `post${name}`] : [name]).flatMap((event) => {
          const body = owner.scripts[event];
          if (!body?.trim()) return [];
          const prelude = [...context.prelude, ...exports, ...packages.enter(context.cwd, owner, event)];
          return chain(
            [body, ...(event === name ? args : [])].join(' '),
            { cwd: owner.dir, prelude, origin: event, prerequisite },
            depth + 1,
          );
        }),
    );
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
