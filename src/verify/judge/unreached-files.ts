import { posix } from 'node:path';
import { fileRole, isSample } from '../../policy/file-roles.ts';

import { allTests, type CheckOutcomes } from './outcome.ts';

const MAX_NAMES_IN_LINE = 5;

/** Names the test files in which no test ran. An environment that a model proposed must not pass them over in silence. */
export function unreachedFiles(paths: string[], head: CheckOutcomes): string[] {
  const ran = [...new Set(allTests(head).flatMap(({ file, status }) => (status === 'skipped' ? [] : [file])))];
  if (ran.includes(undefined))
    return ['The runner names no files, so it is not known which test files the proposed environment reaches.'];
  // A runner that names packages names their folders, and each folder is a package of its own.
  const isReached = (path: string) => ran.includes(path) || ran.includes(posix.dirname(path));
  const missed = paths.filter((path) => fileRole(path) === 'test' && !isSample(path) && !isReached(path));
  const lines: string[] = [];
  for (let at = 0; at < missed.length; at += MAX_NAMES_IN_LINE)
    lines.push(`The proposed environment runs no test in ${missed.slice(at, at + MAX_NAMES_IN_LINE).join(', ')}.`);
  return lines;
}
