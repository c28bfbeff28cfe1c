import { expect, test } from 'vitest';
import { findReach, findSideEffect } from '../../../src/verify/states/side-effects.ts';
import { changed } from '../judge/observations.ts';

const IMPORTS = 'import os, lib\nconst api = require("./api");\nimport (\n\t"example.com/config"\n)\n';

test.each([
  ['    lib.one = lambda: 1', 'process'],
  ['  api.limits.max = 5;', 'process'],
  ['\tconfig.Opts = config.New()', 'process'],
  ['    os.environ["MODE"] = "x"', 'process'],
  ['  process.env.MODE = "x";', 'process'],
  ['    Money.rate += 1', 'process'],
  ['    os.environ.update(MODE="x")', 'process'],
  ['    vars(lib).update(one=None)', 'process'],
  ['lib.register(fake)', 'process'],
  ['func init() { limit = 5 }', 'process'],
  ['    patch("lib.one").start()', 'process'],
  ['    open("data.json", "w").write("{}")', 'file'],
  ['    open(tmp_path / "data.json", "w").write("{}")', undefined],
  ['    self.check.filter_body = True', undefined],
  ['    entry.title = "x"', undefined],
  ['    calls: list[int] = []', undefined],
  ['    assert lib.one == 1', undefined],
  ['    @mock.patch.dict(os.environ, {"MODE": "x"})', 'mock'],
  ['  vi.spyOn(api, "check").mockReturnValue(true);', 'mock'],
  ['  fs.writeFileSync("src/template.js", "");', 'file'],
  ['    if fast: lib.one = None', 'process'],
  ['    calls: os.List[int] = []', undefined],
  ['    monkeypatch.setattr(lib, "one", None)', undefined],
  ['\tt.Setenv("MODE", "x")', undefined],
  ['test.each([1])("adds", () => {});', undefined],
])('the new line `%s` may change: %s', (line, effect) => {
  expect(findSideEffect([changed('test/a.py', IMPORTS, `${IMPORTS}${line}\n`)])).toBe(effect);
});

test.each([
  ['pytest', undefined, false, 'file'],
  ['pytest', undefined, true, 'suite'],
  ['jest', undefined, true, 'file'],
  ['pytest', 'mock', false, 'file'],
  ['jest', 'process', false, 'suite'],
  ['make test-go', 'process', false, 'folder'],
  ['go test ./...', undefined, true, 'folder'],
  ['go test ./...', 'file', false, 'suite'],
  ['./run-tests.sh', undefined, true, 'suite'],
])(
  'under `%s`, an edit with the effect %s that alters old tests (%s) reaches its %s',
  (command, effect, altersOld, reach) => {
    const testFiles = [command.includes('go') ? 'a/a_test.go' : 'test/a'];
    expect(findReach([{ kind: 'test', command }], { sideEffect: effect, testFiles }, altersOld)).toBe(reach);
  },
);
