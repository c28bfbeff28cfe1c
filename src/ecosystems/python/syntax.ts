import { query, type Syntax } from '../../syntax/syntax.ts';

/** Outside any test, other statements may just name a mark for later use. */
const FILE_WIDE = /^(pytestmark|pytest|raise|__test__)\b/;
/** A body that only calls `config.addinivalue_line("markers", "…")`, perhaps after a docstring. */
const REGISTERS_MARKERS =
  /^("""[^"]*"""\s*)?(config\.addinivalue_line\(\s*["']markers["'],(\s*("[^"\n]*"|'[^'\n]*'))+,?\s*\)\s*)+$/;

export const syntax: Syntax = {
  files: [{ pattern: /\.pyi?$/, grammars: ['python'] }],
  nodes: {
    strings: ['string'],
    interpolations: ['interpolation'],
    argumentLists: ['argument_list'],
    chains: ['call', 'attribute'],
    functions: ['function_definition'],
    decorators: ['decorator'],
    blocks: ['module', 'block'],
    binders:
      /(_definition|_parameter)\.name$|^(parameters|lambda_parameters|typed_parameter|pattern_list|tuple_pattern|as_pattern_target|\w+_splat_pattern)\.$|^(assignment|for_statement|for_in_clause)\.left$/,
  },
  query: query`
    ((function_definition name: (_) @_n) @test (#match? @_n "^test"))
    ((class_definition name: (_) @_n) @suite (#match? @_n "^Test"))
    (class_definition superclasses: (_)) @suite
    [(function_definition) (class_definition)] @private-scope

    (assert_statement . (_) @condition)
    (call function: (identifier) @assertion (#match? @assertion ${/^_?(assert|expect|verify)([A-Z_]\w*)?$|^(should|fail)$/}))
    (attribute attribute: (_) @assertion (#match? @assertion "^(assert|should$)"))
    ((attribute object: (identifier) attribute: (_) @assertion) @_f (#match? @assertion "^(raises|warns|fail)$")
      (#like? @_f ${/^(pytest\.(raises|warns|fail)|self\.fail)$/}))

    (assignment right: [(list) (tuple) (dictionary) (set) (parenthesized_expression)] @table)
    (keyword_argument value: [(list) (tuple) (dictionary) (set)] @table)
    (for_statement right: [(list) (tuple) (dictionary) (set)] @table)
    (for_in_clause right: [(list) (tuple) (dictionary) (set)] @table)
    (call function: (_) @_f arguments: (_) @table (#match? @_f "params|expand") (#like? @_f ${/\b(params|expand)$/}))
    (call function: (_) @_f arguments: (argument_list . (_) (_) @table) (#match? @_f "parametrize$"))

    (if_statement condition: (_) @subject consequence: (_) @body) @branch
    (elif_clause condition: (_) @subject consequence: (_) @body) @branch
    (conditional_expression . (_) @body . (_) @subject) @branch
    (case_clause . (case_pattern) @subject) @case
    (dictionary) @lookup

    [(import_statement) (import_from_statement) (future_import_statement)] @import
    (import_from_statement) @re-export
    (import_statement (aliased_import)) @re-export

    (module (_) @file-wide (#like? @file-wide ${FILE_WIDE}))
    (module (_ [(block (_) @file-wide) (_ (block (_) @file-wide))]) @_s
      (#like? @_s "^(if|try)") (#like? @file-wide ${FILE_WIDE}))
    ((attribute) @skip (#match? @skip "skip")
      (#like? @skip ${/\b(mark|pytest|unittest)\.(skip\w*|importorskip)$/}))
    ((decorator) @skip (#like? @skip "^@skip"))
    ((identifier) @skip (#match? @skip "^(skipTest|SkipTest)$"))
    ((assignment left: (_) @_n right: (false)) @skip (#like? @_n "__test__$"))
    ((identifier) @expected-failure (#match? @expected-failure "^(xfail|expectedFailure)$"))
    ((decorator) @retry (#like? @retry ${/^@((pytest\.)?mark\.)?flaky\b/}))
    (assignment left: (identifier) @_n right: (_) @retry (#eq? @_n "pytestmark") (#like? @retry ${/\bmark\.flaky\b/}))

    ((return_statement) @return (#like? @return "^return$"))
    (try_statement body: (_) @body (except_clause)) @bypass
    ((if_statement condition: (_) @_c) @bypass (#like? @_c ${/^\(?(False|0)\)?($| ?and\b)/}))
    ((with_statement (with_clause (with_item) @_c)) @bypass (#like? @_c ${/^(contextlib\.)?suppress\(/}))

    ((call) @exit (#match? @exit "xit|quit")
      (#like? @exit ${/^((sys\.exit|SystemExit)\((0|None)?|(exit|quit)\(0)\)$/}))
    (raise_statement (identifier) @exit (#eq? @exit "SystemExit"))
    ((attribute) @hard-exit (#match? @hard-exit "exit")
      (#like? @hard-exit ${/^(os\._exit|pytest\.exit)$/}))

    ([(identifier) (string_content)] @test-detection
      (#match? @test-detection "^(PYTEST_(CURRENT_TEST|VERSION)|PATCHPROOF_RUNNER)$"))
    ([(comparison_operator) (subscript) (call) (attribute) (import_from_statement)] @test-detection (#match? @test-detection "pytest|unittest|ANY")
      (#like? @test-detection ${[
        /^"(_?pytest|unittest)"(not )?in sys\.(modules|argv)|^sys\.modules(\.get\(|\[)"(_?pytest|unittest)"[)\]]$/,
        /^pytest\.(skip|xfail)$|\bmock\.ANY$|\bmock import ANY\b/,
      ]}))

    (assignment left: (attribute) @framework-patch (#like? @framework-patch ${/\b(TestCase|TestResult|TestReport)\.\w+$/}))
    (call function: (identifier) @_f arguments: (argument_list . (_) @framework-patch)
      (#eq? @_f "setattr") (#like? @framework-patch ${/^(unittest\.)?(TestCase|TestResult)$/}))
    (function_definition name: (_) @framework-patch body: (_) @_b (#eq? @framework-patch "__eq__") (#like? @_b "^(\"\")?return True"))
    (function_definition name: (_) @framework-patch body: (_) @_b (#eq? @framework-patch "__ne__") (#like? @_b "^(\"\")?return False"))
    (assignment left: (_) @framework-patch right: (lambda body: (true)) (#match? @framework-patch "__eq__$"))

    (module [(import_statement) (import_from_statement) (future_import_statement)] @safe-to-add)
    (module (decorated_definition . (decorator) @_d) @safe-to-add
      (#like? @_d ${/^@(pytest\.)?fixture\b/}) (#not-match? @safe-to-add "autouse"))
    (module (function_definition name: (_) @_n body: (_) @_b) @safe-to-add @safe-to-remove
      (#eq? @_n "pytest_configure") (#match? @_b ${REGISTERS_MARKERS}))
    (module [(import_from_statement) (future_import_statement)] @safe-to-remove)
  `,
  directives: {
    any: /\b(((flake8|ruff): ?)?noqa|(type|pyright|mypy|ty): ?ignore(-errors)?|pylint: ?(disable|skip-file)|pragma: no cover|nosec|NOSONAR)\b/i,
    fileWide: /^(flake8|ruff|mypy|pylint: ?skip)/,
    sizeLimits:
      /^#\s*(pylint: ?disable=|noqa: ?)((too-(many|few)-(?!.*args)[a-z-]+|line-too-long|E501|C901|PLR09\d\d)(,\s*|\s*$))+$/,
    unusedImport:
      /^#\s*(noqa(:\s*F40[13](,\s*(F40[13]|E402))*)?|pylint: ?disable=unused-import)(\s+[-(#]?\s*[a-z][a-z ,.)-]*)?\s*$/,
  },
  introspection: /\b(inspect|traceback|_getframe|f_back|argv|__main__|sys\.modules)\b/,
  // Defaults of type parameters, lazy imports, and unpacking what is not a name.
  grammarGaps: { lines: [/\b(def|class|type) \w+\[.*=/, /^\s*lazy (import|from) /, /(,|return) \*[[(]/] },
  fixtureFiles: /(^|\/)conftest\.py$/,
};
