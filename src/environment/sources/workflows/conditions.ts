// An `if` that asks which repository it is in, or where a pull request comes from, most often only keeps forks out.
import { Expression, type Template } from './document.ts';
import { asObject, type ContextObject, type ExpressionScope, holds, partlyKnown } from './expressions.ts';

const MAX_NAMES = 10;
const NAMED = /\bgithub\.repository(?:_owner)? *== *'([\w./-]{1,140})'/g;

/** The repositories that some workflows' conditions take for their own, each as `owner/name` or as its owner alone. */
export const namedRepositories = (texts: string[]): string[] =>
  texts.flatMap((text) => [...text.matchAll(NAMED)].map(([, name = '']) => name));

/** Whether an `if` rests on something unknown. One that holds for the repository's own branches does not, nor one that leaves those to a push. */
export function mayBeSkipped(condition: Template | undefined, scope: ExpressionScope): boolean {
  if (holds(condition, scope) !== undefined) return false;
  const { repositories = [], runsOnPush = false } = scope.origins ?? {};
  const names = [...new Set(repositories)].slice(0, MAX_NAMES);
  // No id is known, but only whether two of them are equal.
  const comparesIds = !/\d/.test(condition instanceof Expression ? condition.source : String(condition));
  const holdsIn = (name: string, isFork: boolean) => holds(condition, inRepository(scope, name, isFork, comparesIds));
  return !(names.length > 0 ? names : ['/']).some(
    (name) => holdsIn(name, false) || (runsOnPush && holdsIn(name, true)),
  );
}

function inRepository(scope: ExpressionScope, name: string, isFork: boolean, hasIds: boolean): ExpressionScope {
  const github = asObject(scope.contexts.github);
  const event = asObject(github.event);
  const pull = asObject(event.pull_request);
  const withRepository = (side: string, repo: ContextObject) => ({ ...asObject(pull[side]), repo });
  const own = describe(name, false, hasIds);
  const known = {
    ...(name.includes('/') && { repository: name }),
    repository_owner: ownerOf(name),
    event: {
      ...event,
      repository: { ...asObject(event.repository), ...own },
      pull_request: event.pull_request
        ? {
            ...pull,
            base: withRepository('base', own),
            head: withRepository('head', isFork ? describe(name.replace(/^[^/]*/, '*'), true, hasIds) : own),
          }
        : null,
    },
  };
  return { ...scope, contexts: { ...scope.contexts, github: { ...github, ...known } } };
}

const ownerOf = (name: string) => name.split('/', 1)[0] ?? '';

const describe = (name: string, fork: boolean, hasId: boolean): ContextObject =>
  partlyKnown('a repository', {
    ...(name.includes('/') && { full_name: name }),
    ...(hasId && { id: fork ? 2 : 1 }),
    fork,
    owner: partlyKnown('an owner', { login: ownerOf(name) }),
  });
