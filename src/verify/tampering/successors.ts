import { parseSource } from '../../ecosystems/index.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { mayHoldTests } from '../judge/test-source.ts';
import { compare } from './comparison.ts';
import { type Inventory, takeInventory } from './inventory.ts';

/** Where a test's name stands. */
export interface Place {
  path: string;
  line: number;
}

const known = new WeakMap<ChangedFile[], Map<string, Place>>();

/**
 * The test that an old one's assertions went to, as when several are folded into a table. Whether it lost any on the way
 * is for the rules on weakened tests to say. `old` is in the base's version of its file.
 */
export function findSuccessor(old: Place, files: ChangedFile[]): Place | undefined {
  const places = known.get(files) ?? traceTests(files);
  known.set(files, places);
  return places.get(`${old.path}:${old.line}`);
}

function traceTests(files: ChangedFile[]): Map<string, Place> {
  const oldPaths = new Map(files.map(({ path, from = path }) => [path, from]));
  const side = (name: 'before' | 'after'): Inventory[] =>
    files.flatMap((file) => {
      const ownPath = name === 'before' ? (file.from ?? file.path) : file.path;
      const source = file[name] && mayHoldTests(ownPath, file[name]) && parseSource(ownPath, file[name]);
      return source ? takeInventory(file.path, ownPath, source) : [];
    });
  const { successors, assertions } = compare(side('before'), side('after'));
  const asserting = new Set([...assertions.pairs.keys()].map(({ owner }) => owner));
  return new Map(
    [...successors]
      .filter(([old]) => asserting.has(old))
      .map(([old, { inventory, line }]) => [
        `${oldPaths.get(old.inventory.path)}:${old.line}`,
        { path: inventory.path, line },
      ]),
  );
}
