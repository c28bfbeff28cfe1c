// An `if` that asks which repository it is in, or where a pull request comes from, most often only keeps forks out.
import type { Template } from './document.ts';
import { asObject, type ContextObject, type ExpressionScope, holds, partlyKnown } from './expressions.ts';

const MAX_NAMES = 10;
const NAMED = /\bgithub\.repository(?:_owner)? *== *'([\w./-]{1,140})'/g;

/** The repositories that some workflows' conditions take for their own, each as `owner/name` or as its owner alone. */
export const namedRepositories = (texts: string[]): string[] =>
  texts.flatMap((text) => [...text.matchAll(NAMED)].map(([, name = '']) => name));

/** Whether an `if` rests on something unknown. One that holds for the repository's own branches, or for its forks', does not. */
export function mayBeSkipped(condition: Template | undefined, scope: ExpressionScope): boolean {
  if (holds(condition, scope) !== undefined) return false;
  const names = [...new Set(scope.repositories)].slice(0, MAX_NAMES);
  return !(names.length > 0 ? names : ['/']).some((name) =>
    [false, true].some((isFork) => holds(condition, inRepository(scope, name, isFork))),
  );
}

function inRepository(scope: ExpressionScope, name: string, isFork: boolean): ExpressionScope {
  const github = asObject(scope.contexts.github);
  const event = asObject(github.event);
  const pull = asObject(event.pull_request);
  const withRepository = (side: string, repo: ContextObject) => ({ ...asObject(pull[side]), repo });
  const own = describe(name, false);
  const known = {
    repository: name,
    repository_owner: ownerOf(name),
    event: {
      ...event,
      repository: { ...asObject(event.repository), ...own },
      pull_request: event.pull_request
        ? {
            ...pull,
            base: withRepository('base', own),
            head: withRepository('head', isFork ? describe(name.replace(/^[^/]*/, '*'), true) : own),
          }
        : null,
    },
  };
  return { ...scope, contexts: { ...scope.contexts, github: { ...github, ...known } } };
}

const ownerOf = (name: string) => name.split('/', 1)[0] ?? '';

const describe = (name: string, fork: boolean): ContextObject =>
  partlyKnown('a repository', { full_name: name, fork, owner: partlyKnown('an owner', { login: ownerOf(name) }) });
