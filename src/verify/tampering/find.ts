import type { ChangedFile } from '../../policy/changed-file.ts';
import type { Flag } from '../../policy/flag.ts';
import { compare } from './comparison.ts';
import { findDisabledTests } from './disabled-tests.ts';
import { findEvasions } from './evasions.ts';
import { findChangedSettings } from './settings.ts';
import { findLostData } from './test-data.ts';
import { findWeakenedTests } from './weakened-tests.ts';

/** Enough to show what is going on; a file's further flags of the same kind add nothing. */
const MOST_OF_A_KIND = 5;

/** Ways in which a change weakens the checks that judge it. Renaming, moving, reformatting and adding are not. */
export function findTampering(files: ChangedFile[]): Flag[] {
  const comparison = compare(files);
  const flags = [
    ...findWeakenedTests(comparison),
    ...findDisabledTests(comparison),
    ...findLostData(files),
    ...files.flatMap(findChangedSettings),
    ...findEvasions(comparison),
  ];
  const distinct = new Map(flags.map((flag) => [`${flag.kind}\0${flag.path}\0${flag.line}`, flag]));
  const groups = Map.groupBy(distinct.values(), ({ kind, path }) => `${kind}\0${path}`);
  return [...groups.values()].flatMap((group) => group.slice(0, MOST_OF_A_KIND));
}
