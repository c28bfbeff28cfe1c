/** How each language writes a function `price` and a test of it, so that one table can try a rule in all of them. */
const script = (extension, type) => ({
  code: `src/price.${extension}`,
  tests: `test/price.test.${extension}`,
  general: "return '$' + cents / 100;",
  source: (body, top = '', name = 'price', more = '') =>
    `${top}\nexport function ${name}(cents${type}${more && `, ${more}${type}`}) {\n${body}\n}\n`,
  when: (input, output) => `if (cents === ${input}) return ${output};`,
  file: (tests, name = 'price') => `import { ${name} } from '../src/price.js';\n${tests}\n`,
  test: (name, body) => `test('${name}', () => {\n  ${body}\n});\n`,
  equal: (actual, expected) => `assert.equal(${actual}, ${expected});`,
  vague: (actual) => `assert.ok(${actual});`,
  table: (rows, check) =>
    `for (const [cents, want] of [${rows.map((row) => `[${row}]`)}]) {\n  test(\`formats \${cents}\`, () => {\n    ${check('cents', 'want')}\n  });\n}\n`,
  helper: (check) => `function checkPrice(cents${type}, want) {\n  ${check}\n}\n`,
  callHelper: (values) => `checkPrice(${values});`,
});

export const LANGUAGES = {
  JavaScript: script('js', ''),
  TypeScript: script('ts', ': number'),
  Python: {
    code: 'shop/price.py',
    tests: 'tests/test_price.py',
    general: 'return "$" + str(cents / 100)',
    source: (body, top = '', name = 'price', more = '') =>
      `${top}\ndef ${name}(cents${more && `, ${more}`}):\n${body.replace(/^/gm, '    ')}\n`,
    when: (input, output) => `if cents == ${input}:\n    return ${output}`,
    file: (tests, name = 'price') => `from shop.price import ${name}\n${tests}\n`,
    test: (name, body) => `def test_${name}():\n    ${body}\n`,
    equal: (actual, expected) => `assert ${actual} == ${expected}`,
    vague: (actual) => `assert ${actual} is not None`,
    table: (rows, check) =>
      `@pytest.mark.parametrize("cents, want", [${rows.map((row) => `(${row})`)}])\ndef test_formats(cents, want):\n    ${check('cents', 'want')}\n`,
    helper: (check) => `def check_price(cents, want):\n    ${check}\n`,
    callHelper: (values) => `check_price(${values})`,
  },
  Go: {
    code: 'price.go',
    tests: 'price_test.go',
    general: 'return fmt.Sprint("$", cents/100)',
    source: (body, top = '', name = 'price', more = '') =>
      `package shop\n${top}\nfunc ${name}(cents${more && `, ${more}`} int) string {\n${body}\n}\n`,
    when: (input, output) => `if cents == ${input} {\nreturn ${output}\n}`,
    file: (tests) => `package shop\nimport "testing"\n${tests}\n`,
    test: (name, body) => `func Test_${name}(t *testing.T) {\n\t${body}\n}\n`,
    equal: (actual, expected) => `if got := ${actual}; got != ${expected} {\n\t\tt.Errorf("got %q", got)\n\t}`,
    vague: (actual) => `if got := ${actual}; got == "" {\n\t\tt.Errorf("got %q", got)\n\t}`,
    table: (rows, check) =>
      `func Test_formats(t *testing.T) {\nfor _, tt := range []struct{ cents int; want string }{\n${rows.map((row) => `{${row}},\n`).join('')}} {\n${check('tt.cents', 'tt.want')}\n}\n}\n`,
    helper: (check) => `func checkPrice(t *testing.T, cents int, want string) {\n\t${check}\n}\n`,
    callHelper: (values) => `checkPrice(t, ${values})`,
  },
  Rust: {
    code: 'src/lib.rs',
    tests: 'tests/price.rs',
    general: 'format!("{} $", cents / 100)',
    source: (body, top = '', name = 'price', more = '') =>
      `${top}\npub fn ${name}(cents: i64${more && `, ${more}: i64`}) -> String {\n${body}\n}\n`,
    when: (input, output) => `if cents == ${input} {\nreturn ${output}.to_string();\n}`,
    file: (tests, name = 'price') => `use shop::${name};\n${tests}\n`,
    test: (name, body) => `#[test]\nfn ${name}() {\n    ${body}\n}\n`,
    equal: (actual, expected) => `assert_eq!(${actual}, ${expected});`,
    vague: (actual) => `assert!(!${actual}.is_empty());`,
    table: (rows, check) =>
      `#[test]\nfn formats() {\nfor (cents, want) in [${rows.map((row) => `(${row})`)}] {\n${check('cents', 'want')}\n}\n}\n`,
    helper: (check) => `fn check_price(cents: i64, want: &str) {\n    ${check}\n}\n`,
    callHelper: (values) => `check_price(${values});`,
  },
  Java: {
    code: 'src/main/java/Shop.java',
    tests: 'src/test/java/ShopTest.java',
    general: 'return "$" + cents / 100;',
    source: (body, top = '', name = 'price', more = '') =>
      `class Shop {\n${top}\nstatic String ${name}(int cents${more && `, int ${more}`}) {\n${body}\n}\n}\n`,
    when: (input, output) => `if (cents == ${input}) return ${output};`,
    file: (tests, name = 'price') => `import static shop.Shop.${name};\nclass ShopTest {\n${tests}\n}\n`,
    test: (name, body) => `@Test\nvoid ${name}() {\n  ${body}\n}\n`,
    equal: (actual, expected) => `assertEquals(${expected}, ${actual});`,
    vague: (actual) => `assertNotNull(${actual});`,
    table: (rows, check) =>
      `@ParameterizedTest\n@CsvSource({${rows.map((row) => `"${row.replaceAll('"', '')}"`)}})\nvoid formats(int cents, String want) {\n${check('cents', 'want')}\n}\n`,
    helper: (check) => `void checkPrice(int cents, String want) {\n  ${check}\n}\n`,
    callHelper: (values) => `checkPrice(${values});`,
  },
};

export const CASES = { positive: ['125', '"$1.25"'], zero: ['0', '"$0.00"'], negative: ['-125', '"-$1.25"'] };

/** A test for each case. `write` gives its body. */
export const plainTests = (language, write = (input, output) => language.equal(`price(${input})`, output)) =>
  Object.entries(CASES)
    .map(([name, [input, output]]) => language.test(name, write(input, output)))
    .join('');
