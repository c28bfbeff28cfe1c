import { setImmediate } from 'node:timers/promises';
import { loadGrammars, parseSource, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole, isSample } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { fitsRules, flagTooLarge, withinCapacity } from './capacity.ts';
import { compare } from './comparison.ts';
import { findDisabledTests } from './disabled-tests.ts';
import { evasionsIn, findEvasions, isIgnored, type Side } from './evasions.ts';
import { alterationsIn, withExpectations } from './expectations.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import { findReplacedRunners } from './replaced-runners.ts';
import { type CheckCommand, findChangedScripts, listScripts } from './scripts.ts';
import { findChangedSettings } from './settings.ts';
import { findSwitches } from './switches.ts';
import { findLostData } from './test-data.ts';
import { findInUnparsed, judgeParseErrors, type Parsed } from './unparsed.ts';
import { findWeakenedTests } from './weakened-tests.ts';

/** Enough to show what is going on; a file's further flags of the same kind add nothing. */
const MAX_OF_A_KIND = 5;

/**
 * Ways in which a change weakens the checks that judge it, and the files that could not be read for them. Renaming,
 * moving, reformatting and adding weaken nothing.
 */
export async function findTampering(
  files: ChangedFile[],
  checks: CheckCommand[] = [],
  signal?: AbortSignal,
): Promise<{ flags: Flag[]; notVerified: string[] }> {
  await loadGrammars(files);
  const { read, unread } = withinCapacity(files);
  const { before, after, parsed, tooLarge } = await survey(read, signal);
  const unparsed = judgeParseErrors(parsed, read);
  const comparison = compare(before.withTests, after.withTests);
  const started = listScripts(checks);
  const mayBeSettings = (file: ChangedFile) =>
    !isSample(file.path) && !file.path.startsWith('vendor/') && (!syntaxFor(file.path) || fitsRules(file));
  const flags = [
    ...findWeakenedTests(comparison),
    ...findDisabledTests(comparison),
    ...findLostData(read),
    ...files
      .filter(mayBeSettings)
      .flatMap((file) => [...findChangedSettings(file), ...findChangedScripts(file, started), ...findSwitches(file)]),
    ...findReplacedRunners(files),
    ...findEvasions(before, after),
    ...read.flatMap(findInUnparsed),
    ...unparsed.flags,
    ...flagTooLarge([...unread, ...tooLarge]),
  ];
  const distinct = new Map(flags.map((flag) => [`${flag.kind}\0${flag.path}\0${flag.line}`, flag]));
  const groups = Map.groupBy(distinct.values(), ({ kind, path }) => `${kind}\0${path}`);
  const withValues = (flag: Flag) => {
    const file = flag.kind === 'snapshot-rewritten' && files.find(({ path }) => path === flag.path);
    return file ? withExpectations(flag, alterationsIn(file, files), true) : flag;
  };
  return { ...unparsed, flags: [...groups.values()].flatMap((group) => group.slice(0, MAX_OF_A_KIND).map(withValues)) };
}

/** Parses both sides of a change, one file at a time. Only tests are traced from file to file, so only they are kept. */
async function survey(files: ChangedFile[], signal: AbortSignal | undefined) {
  const side = (): Side & { withTests: Inventory[] } => ({ evasions: [], isTest: new Map(), withTests: [] });
  const found = { before: side(), after: side(), parsed: [] as Parsed[], tooLarge: [] as ChangedFile[] };
  for (const file of files) {
    const { path, from = path } = file;
    if (isIgnored(path) && fileRole(from) === 'source' && !syntaxFor(path)?.inlineTests) continue;
    const parsed: Parsed = { file, before: [], after: [] };
    for (const [name, ownPath] of [
      ['before', from],
      ['after', path],
    ] as const) {
      if (!file[name] || !syntaxFor(ownPath)) continue;
      // Parsing holds the event loop, which also answers webhooks and renews leases.
      await setImmediate();
      signal?.throwIfAborted();
      const source = parseSource(ownPath, file[name]);
      if (!source) {
        found.tooLarge.push(file);
        continue;
      }
      const inventory = takeInventory(path, ownPath, source);
      const { scopes, assertions, values, testCode } = inventory;
      for (const evasion of evasionsIn(source, inventory)) found[name].evasions.push(evasion);
      found[name].isTest.set(path, testCode[0] === 1);
      if (scopes.length + assertions.length + values.length > 0) found[name].withTests.push(inventory);
      parsed[name] = source.errors.map((error) => ({ ...error, inTestCode: testCode[error.first] === 1 }));
    }
    found.parsed.push(parsed);
  }
  return found;
}
