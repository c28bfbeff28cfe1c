import { expect, test } from 'vitest';
import { allowForAbsentContent } from '../../src/verify/absent-content.ts';
import { mergeFindings } from '../../src/verify/judge/findings.ts';
import { decideVerdict } from '../../src/verify/judge/verdict.ts';

const absent = [{ kind: 'submodule', path: 'vendor/units', why: 'It is private. List it.' }];
const code = { status: 'modified', path: 'src/money.js' };
const pointer = (status) => ({ status, path: 'vendor/units' });
const fixed = { fixed: [{ name: 'rounds', check: 'test', before: 'assertion' }] };
const broken = (message) => ({ broken: [{ name: 'rounds', check: 'test', message }] });

test.each([
  ['a fix beside an absent submodule', fixed, absent, absent, [code], 'proven'],
  ['a failure that has nothing to do with it', broken('1 !== 2'), absent, absent, [code], 'failed'],
  ['a failure that names it', broken('Cannot find vendor/units/unit.js'), absent, absent, [code], 'unverified'],
  ['a failure beside a new one', broken('No module units'), [], absent, [code, pointer('added')], 'unverified'],
  ['a test that failed only for want of the old commit', fixed, absent, [], [code, pointer('modified')], 'unverified'],
  ['a pointer that moved, and nothing else', {}, absent, absent, [pointer('modified')], 'unverified'],
  ['a pointer that moved between two commits that are here', fixed, [], [], [pointer('modified')], 'proven'],
])('%s', (_, seen, base, head, files, verdict) => {
  const findings = allowForAbsentContent(mergeFindings(seen), { base, head }, files);
  expect(decideVerdict(findings).verdict).toBe(verdict);
  const isNamed = [...findings.gaps, ...findings.notVerified].join().includes('vendor/units. It is private. List it.');
  expect(isNamed).toBe(base.length + head.length > 0);
});

test.each([
  ['quotes the start of a pointer', `Unexpected token 'v', "version ht"... is not valid JSON`, '', 'unverified'],
  ['is in code that names the file', 'cannot identify image', 'open("logo.png")', 'unverified'],
  ['has nothing to do with it', '1 !== 2', '', 'failed'],
])('beside a Git LFS file that is absent, a failure that %s', (_, message, after, verdict) => {
  const lfs = [{ kind: 'lfs', path: 'assets/logo.png', why: 'Fetch it.' }];
  const findings = allowForAbsentContent(mergeFindings(broken(message)), { base: lfs, head: lfs }, [
    { ...code, after },
  ]);
  expect(decideVerdict(findings).verdict).toBe(verdict);
});
