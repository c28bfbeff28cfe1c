import { query, type Syntax } from '../../syntax/syntax.ts';

const OWNER = /((t+|tap|Deno|QUnit)\.)?/.source;
const MODIFIERS =
  /(\.(only|skip|ignore|todo|fails|failing|concurrent|sequential|serial|fixme|describe|cb)|\.(each|for|skipIf|runIf|if)(\([^()]*\)|""[^.]*))*/
    .source;
const declaring = (names: RegExp) => new RegExp(`^${OWNER}(${names.source})${MODIFIERS}$`);

const ASSERTS = /^_?(assert|expect|verify)([A-Z_]\w*)?$|^(should|fail)$/;
const BARE_ASSERTS = /^((not)?([dD]eep)?([sS]trict)?[eE]qual|ok|throws|rejects|doesNotThrow)$/;
/** The methods of AVA's, tap's and tape's `t`. */
const CONTEXT_ASSERTS = [
  /^(is|not|ok|notOk|true|false|truthy|falsy|like|regex|notRegex|type|snapshot|error|fail)$/,
  /^(not|[sS]trict|[dD]eep|[lL]oose|Not|doesNot)*([eE]quals?|[sS]ame|([mM]atch|[hH]as|[tT]hrow|[rR]esolve)\w*|[rR]ejects?)$/,
];
const PATCHED = [
  /(^assert|"(node:)?assert(\/strict)?"\)|\b(Assertion|Runner|Runnable)\.prototype)(\.strict)?(\.\w+|\["?\w+"?\])$/,
  /^global(This)?\.(it|test|describe)$/,
];
const ALWAYS_TRUE = /^(true$|\{return true;?\})/;

export const syntax: Syntax = {
  files: [
    // The TSX grammar also reads most of Flow's type annotations.
    { pattern: /\.[cm]?jsx?$/, grammars: ['javascript', 'tsx'] },
    { pattern: /\.[cm]?ts$/, grammars: ['typescript'] },
    { pattern: /\.[cm]?tsx$/, grammars: ['tsx'] },
  ],
  nodes: {
    strings: ['string', 'template_string', 'regex'],
    interpolations: ['template_substitution'],
    argumentLists: ['arguments'],
    chains: ['call_expression', 'member_expression', 'non_null_expression'],
    functions: ['arrow_function', 'function_expression', 'function_declaration', 'method_definition'],
    blocks: ['program', 'statement_block', 'class_body'],
    binders:
      /(_declaration|_declarator|_definition|_signature|^enum_\w+)\.name$|^(array_pattern|object_pattern|rest_pattern|formal_parameters|enum_body)\.$|_parameter\.pattern$|^(assignment_pattern|for_in_statement)\.left$|^(arrow_function\.parameter|export_specifier\.alias)$/,
  },
  query: query`
    ((call_expression function: (_) @_f arguments: (arguments)) @test
      (#match? @_f "it|test|specify") (#like? @_f ${declaring(/[xf]?it|x?test|specify/)}))
    ((call_expression function: (_) @_f arguments: (arguments)) @suite
      (#match? @_f "describe|suite|context") (#like? @_f ${declaring(/[xf]?describe|suite|x?context/)}))
    (call_expression arguments: (arguments . [(string) (template_string)] (_) .)) @subtest

    (call_expression function: (identifier) @assertion (#match? @assertion ${[ASSERTS, BARE_ASSERTS]}))
    (member_expression object: (identifier) @assertion (#match? @assertion ${ASSERTS}))
    (member_expression property: (_) @assertion (#match? @assertion "^assert"))
    (member_expression object: (_) @subject property: (_) @assertion (#eq? @assertion "should"))
    (member_expression object: (identifier) @_t property: (_) @assertion
      (#match? @_t "^(t+|tap)$") (#match? @assertion ${CONTEXT_ASSERTS}))

    (variable_declarator value: [(array) (object)] @table)
    ; With "as const" or "satisfies", whose nodes the JavaScript grammar has no name for.
    (variable_declarator value: (_ . [(array) (object)] @table))
    (assignment_expression right: [(array) (object)] @table)
    (for_in_statement right: [(array) (object)] @table)
    (export_statement value: [(array) (object)] @table)
    (call_expression function: (member_expression property: (_) @_f) arguments: (_) @table (#match? @_f "^(each|for)$"))
    (member_expression object: (array) @table property: (_) @_f (#match? @_f "^(forEach|map)$"))

    (if_statement condition: (_) @subject consequence: (_) @body) @branch
    (ternary_expression condition: (_) @subject consequence: (_) @body) @branch
    (switch_case value: (_) @subject) @case
    (variable_declarator value: (object) @lookup)
    (subscript_expression object: [(object) @lookup (parenthesized_expression (object) @lookup)])
    (new_expression constructor: (identifier) @_c arguments: (arguments (array) @lookup) (#eq? @_c "Map"))

    (import_statement) @import
    (program (_ (variable_declarator value: (call_expression function: (identifier) @_f))) @import (#eq? @_f "require"))
    (export_statement source: (_)) @re-export

    (program) @file-wide
    ((member_expression property: (_) @_p) @focus (#eq? @_p "only")
      (#like? @focus ${/\b(it|test|describe|suite|context|specify|t|tap)(\.\w+)?\.only$/}))
    (call_expression function: (identifier) @focus (#match? @focus "^(fit|fdescribe)$"))
    (call_expression function: (_) @skip (#match? @skip "^x|skip|runIf|todo|fixme|ignore") (#like? @skip ${[
      /^(\w+\.)?(it|test|describe|suite|context|specify|this|t|tap|ctx)(\.\w+)?(\.|\[")(skip|skipIf|runIf|todo|fixme)("\])?($|\.)/,
      /^x(it|test|describe|context)($|\.)|^(Deno\.test|it|describe)\.ignore$/,
    ]}))
    ((call_expression function: (identifier) @_f) @skip (#match? @_f "^(skip|pending)$") (#like? @skip ${/^\w+\([)"]/}))
    (call_expression function: (_) @expected-failure (#match? @expected-failure "[fF]ail")
      (#like? @expected-failure ${/^(it|test)(\.\w+)?\.(fails|failing)\b|\bexpectFailure$/}))
    (call_expression function: (member_expression property: (_) @_p) @retry (#match? @_p "^retr")
      (#like? @retry ${/^(this\.retries|jest\.retryTimes)$/}))
    ; Options, which stand between a test's title and its function.
    (arguments . [(string) (template_string)] . (object (pair) @focus) (#like? @focus ${/^"?only"?:true/}))
    (arguments . [(string) (template_string)] . (object (pair) @skip) . (_) (#like? @skip ${/^"?(skip|ignore|todo)"?:(?!false)/}))
    (arguments . [(string) (template_string)] . (object (pair) @retry) . (_) (#like? @retry ${/^"?retry"?:/}))
    (arguments . [(string) (template_string)] . [(arrow_function) (function_expression)] . (object (pair) @retry)
      (#like? @retry ${/^"?retry"?:/}))
    ; Deno also takes all of a test as one object.
    (call_expression function: (_) @_f arguments: (arguments . (object (pair) @skip))
      (#eq? @_f "Deno.test") (#like? @skip ${/^"?ignore"?:(?!false)/}))
    (call_expression function: (_) @_f arguments: (arguments . (object (pair) @focus))
      (#eq? @_f "Deno.test") (#like? @focus ${/^"?only"?:true/}))
    (arguments . (_) . (object (pair key: (_) @expected-failure)) (#eq? @expected-failure "expectFailure"))

    ((return_statement) @return (#like? @return "^return;?$"))
    (try_statement body: (_) @body handler: (_)) @bypass
    ((if_statement condition: (_) @_c) @bypass (#like? @_c ${/^\((false|0)(\)$|&&)/}))

    ((call_expression function: (_) @_f) @exit (#match? @_f "exit|quit")
      (#like? @exit ${/(\bprocess(\.exit|\["exit"\])\(0?|^(exit|quit)\(0)\)$/}))
    ((property_identifier) @hard-exit (#eq? @hard-exit "reallyExit"))
    ((assignment_expression) @hard-exit (#like? @hard-exit ${/^process\.exitCode=0$/}))
    ((call_expression function: (member_expression) @_f arguments: (arguments) @_a) @hard-exit
      (#match? @_f "^process") (#like? @_f ${/^process\.(on|once)$/}) (#like? @_a ${/^\("exit",[^;]{0,60}\bexit\(/}))

    ([(identifier) (property_identifier) (shorthand_property_identifier_pattern) (string_fragment)] @test-detection
      (#match? @test-detection ${/^(JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_CONTEXT|MOCHA_WORKER_ID|PATCHPROOF_RUNNER)$/}))
    ((binary_expression operator: ["==" "===" "!=" "!=="]) @test-detection (#like? @test-detection ${[
      /\bNODE_ENV("\])?[=!]==?"test"$|^"test"[=!]==?process\.env/,
      /^typeof (global(This)?\.)?(jest|describe|it)[=!]/,
    ]}))
    (call_expression function: (member_expression object: (member_expression property: (_) @_s) property: (_) @test-detection)
      arguments: (arguments . (_) @_a)
      (#eq? @_s "stack") (#match? @test-detection "^(includes|indexOf|match)$") (#like? @_a ${/^"[\w./]*(test|spec)/}))

    (assignment_expression left: (_) @framework-patch (#like? @framework-patch ${PATCHED}))
    (call_expression function: (member_expression) @_f arguments: (arguments . (_) @framework-patch)
      (#match? @_f "^(Object|Reflect)") (#like? @_f ${/^(Object\.(assign|defineProperty)|Reflect\.set)$/})
      (#like? @framework-patch ${/^(assert|require\("(node:)?assert(\/strict)?"\))$/}))
    (call_expression function: (member_expression) @_f arguments: (arguments (object (_) @framework-patch))
      (#match? @_f "extend$") (#like? @_f ${/^expect\.extend$/}) (#like? @framework-patch ${/^(toBe|toEqual|toStrictEqual)\b/}))

    (method_definition name: (_) @framework-patch body: (_) @_b
      (#match? @framework-patch "^(equals?|isEqual|asymmetricMatch)$") (#like? @_b ${ALWAYS_TRUE}))
    (pair key: (_) @framework-patch value: (_ body: (_) @_b)
      (#match? @framework-patch "^(equals?|isEqual|asymmetricMatch)$") (#like? @_b ${ALWAYS_TRUE}))

    (pair key: (_) @_k value: (_) @runner-settings (#like? @_k ${/^"?test"?$/}))
  `,
  directives: {
    any: /\b((eslint|oxlint|tslint|stylelint)[-:]disable[\w-]*|(biome|deno-lint)-ignore[\w-]*|ts-(ignore|nocheck|expect-error)|(istanbul|c8|v8|node:coverage) (ignore|disable)|NOSONAR)\b/i,
    fileWide: /^(eslint-disable|ts-nocheck|biome-ignore-all)(?!-(next-)?line)/,
    sizeLimits: /^\/\/ eslint-disable-(next-)?line ((max-[a-z-]+|complexity)(, ?|$| --.*))+$/,
    unusedImport: /-disable-(next-)?line [\w@/-]*unused[\w/-]*\s*(--.*)?$/,
  },
  introspection:
    /\.(stack|caller)\b|\b(captureStackTrace|getCallSites?|execArgv|argv|npm_lifecycle_\w+|require\.main)\b/,
  grammarGaps: {
    files: /^[\s/*]{1,20}@flow\b/m,
    lines: [
      // TypeScript: `f<typeof import('a')>()`, sql<Row>`…`, and newer forms of exports, imports and modifiers.
      /[<:|] ?(typeof )?import\(|\w<.*>`/,
      /^export (type \*|.* with \{)|^import defer |\b(accessor|using) \w|[<,] ?(in|out) \w|\bkeyof readonly\b/,
      // JSX text or an attribute with a bare ampersand.
      /[\w>] ?& ?[\w<]/,
      // Flow, in a file that does not say so.
      /\{\||\|\}|\w<>|: \?[\w{(]/,
    ],
  },
  settingsFiles: /(^|\/)vite\.config\.[cm]?[jt]s$/,
};
