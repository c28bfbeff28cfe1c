import { posix } from 'node:path';
import type { Tree } from '../../../ecosystems/shared/tree.ts';
import { ComposeReader } from '../compose.ts';
import { readDocument } from './document.ts';
import { matchesFilter } from './filters.ts';
import { MAX_FILE_LENGTH } from './limits.ts';
import { type ActionSource, actionShape, type WorkflowSource, workflowShape } from './shapes.ts';
import { type TaskCalls, taskFollower } from './task-calls.ts';

/** Gives the first result, or throws the first error, for each later call with the same text. */
function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, { value: T } | { error: unknown }>();
  return (text) => {
    try {
      if (!results.has(text)) results.set(text, { value: compute(text) });
    } catch (error) {
      results.set(text, { error });
    }
    const result = results.get(text);
    if (result && 'value' in result) return result.value;
    throw result?.error;
  };
}

/** The files that workflows refer to. Each is read once, however many legs and calls use it. */
export interface WorkflowFiles {
  has(path: string): boolean;
  length(path: string): number;
  hasFolder(path: string): boolean;
  /** Whether any path matches one of these patterns, each on a line. */
  hasMatch(patterns: string): boolean;
  workflow(path: string): WorkflowSource;
  action(folder: string): { file: string; source: ActionSource } | undefined;
  compose: ComposeReader;
  /** What a command comes down to, if it may call Docker. */
  task(command: string): TaskCalls;
}

/** Past this many different searches of the tree, a pattern is taken to match. */
const MAX_SEARCHES = 20;
const MAX_PATTERN_LENGTH = 200;

export function workflowFiles(tree: Tree): WorkflowFiles {
  let searches = 0;
  let folders: Set<string> | undefined;
  return {
    has: (path) => tree.has(path),
    length: (path) => Math.min(tree.text(path).length, MAX_FILE_LENGTH),
    hasFolder: (path) => {
      folders ??= new Set(
        tree.paths.flatMap((one) => [...one.matchAll(/\//g)].map(({ index }) => one.slice(0, index))),
      );
      return folders.has(path);
    },
    hasMatch: memoized((patterns) => {
      const list = patterns.split('\n').map((pattern) => pattern.replace(/^\.\//, ''));
      if (!/[*?[!]/.test(patterns)) return tree.has(...list);
      // Most paths can be told from a pattern by its last few characters alone.
      const endings = list.map((pattern) => /[\w.-]*$/.exec(pattern.slice(-MAX_PATTERN_LENGTH))?.[0] ?? '');
      const matches = (path: string) => endings.some((end) => path.endsWith(end)) && matchesFilter(list, path);
      return ++searches > MAX_SEARCHES || patterns.length > MAX_PATTERN_LENGTH || tree.paths.some(matches);
    }),
    workflow: memoized((path) => readDocument('workflow', path, tree.text(path), workflowShape)),
    action: memoized((folder) => {
      const file = ['action.yml', 'action.yaml'].map((name) => posix.join(folder, name)).find((path) => tree.has(path));
      return file === undefined
        ? undefined
        : { file, source: readDocument('action', file, tree.text(file), actionShape) };
    }),
    compose: new ComposeReader(tree),
    task: memoized(taskFollower(tree)),
  };
}
