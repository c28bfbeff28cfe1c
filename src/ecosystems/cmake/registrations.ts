import { isDeepStrictEqual } from 'node:util';
import type { ChangedFile } from '../../text/lines.ts';
import type { EmbeddedSettings } from '../shared/embedded-settings.ts';
import { type CMakeCommand, LISTFILE, parseCommands, printCommand, unquote } from './listfile.ts';
import { isTestPath, SOURCE } from './test-files.ts';

/** A command, with the statements that it governs if it opens a block or a branch. */
interface Clause extends CMakeCommand {
  body: Statement[];
}

/** A single command, or a block from its opening command to its closing one. */
type Statement = [Clause, ...Clause[]];

type IsTestPart = (statement: Statement) => boolean;

const MAX_DEPTH = 50;
const OPENS_BLOCK = /^(if|foreach|while|function|macro|block)$/;
const CLOSES_BLOCK = /^end(if|foreach|while|function|macro|block)$/;
const OPENS_BRANCH = /^else(if)?$/;
const TEST_WORD = /(^|[^a-z])((c|g|doc|unit|google)?test(s|ing)?|gmock|catch2?)($|[^a-z])/i;
/** Commands whose first argument is a target. */
const ABOUT_TARGET = /^(add_(executable|library|dependencies)|target_\w+|set_target_properties)$/;
const LISTS_SOURCES = /^(add_(executable|library)|target_sources|set)$/;
/** Commands that say what the variable in their first or second argument holds. */
const SETS_VARIABLE = /^(set|list|file)$/;

/**
 * The parts of a `CMakeLists.txt` that build and register tests. They go with the tests when states are mixed, so that
 * a new test is built without the fix, and the base's tests are built without the files that the change adds.
 */
export const registrations: EmbeddedSettings = {
  read(text) {
    const statements = parseStatements(text);
    if (!statements) return undefined;
    const isTestPart = testPartFinder(statements);
    return new Map([['tests', print(walk(statements).filter(isTestPart))]]);
  },
  graft(code, tests) {
    const [own = [], wanted = []] = [parseStatements(code), parseStatements(tests)];
    const isTestPart = testPartFinder([...own, ...wanted]);
    // A test of a program that is built from other files would fail for want of it, whatever the code does.
    const built = new Set(listPrograms(own, isTestPart));
    const absent = listPrograms(wanted, isTestPart).filter((name) => !built.has(name));
    return print(merge(own, withoutTestsOn(absent, wanted), isTestPart));
  },
  graftAmongTests(code, tests) {
    const [own = [], wanted = []] = [parseCommands(code), parseCommands(tests)];
    // Here a plain name is a test's file, and the code's files lie outside the folder.
    const isOutside = (word: string) => isCodeFile(word) && /\.\.\/|\$\{(?!CMAKE_CURRENT_\w+\}\/\w)/.test(word);
    const known = new Set(own.flatMap(({ args }) => args));
    const grafted = wanted.map(({ name, args }) => {
      const other = own.find((one) => one.name === name && one.args[0] === args[0]);
      const kept = args.filter((word) => !isOutside(word) || (other ? other.args.includes(word) : known.has(word)));
      const added = other?.args.filter((word) => isOutside(word) && !args.includes(word)) ?? [];
      return { name, args: LISTS_SOURCES.test(name) ? [...kept, ...added] : args };
    });
    return isDeepStrictEqual(grafted, wanted) ? tests : grafted.map((command) => `${printCommand(command)}\n`).join('');
  },
  // Adding a test is no offence. `changedRegistrations` flags what is taken away.
  isFlagged: () => false,
};

/** The tests that a change to a CMake file removes, or gives another command. Nothing for any other file. */
export function changedRegistrations({ path, before, after }: ChangedFile) {
  if (!LISTFILE.test(path)) return undefined;
  const kept = new Set(listRegistered(after).map(({ runs }) => runs));
  return listRegistered(before)
    .filter(({ runs }) => !kept.has(runs))
    .map(({ name }) => ({ name, message: `The CTest test "${name}" was removed, or runs another command.` }));
}

function listRegistered(text: string): { name: string; runs: string }[] {
  return (parseCommands(text) ?? []).flatMap(({ name, args }) => {
    const words = args.map((word) => unquote(word).replace(/^\$<TARGET_FILE:(.*)>$/, '$1'));
    const [first = '', second = ''] = words;
    if (name.endsWith('_discover_tests')) return { name: first, runs: first };
    if (name !== 'add_test') return [];
    if (first !== 'NAME') return { name: first, runs: words.slice(1).join(' ') };
    const command = words.slice(words.indexOf('COMMAND') + 1).join(' ');
    return { name: second, runs: command.replace(/ WORKING_DIRECTORY \S+/, '') };
  });
}

/** Nothing if the file is malformed. */
function parseStatements(text: string): Statement[] | undefined {
  const commands = parseCommands(text);
  const top: Statement[] = [];
  const open: Statement[] = [];
  for (const command of commands ?? []) {
    const clause = { ...command, body: [] };
    const block = open.at(-1);
    if (CLOSES_BLOCK.test(command.name) || OPENS_BRANCH.test(command.name)) {
      if (!block) return undefined;
      block.push(clause);
      if (CLOSES_BLOCK.test(command.name)) open.pop();
      continue;
    }
    const statement: Statement = [clause];
    (block?.at(-1)?.body ?? top).push(statement);
    if (OPENS_BLOCK.test(command.name) && open.push(statement) > MAX_DEPTH) return undefined;
  }
  return commands && open.length === 0 ? top : undefined;
}

const flatten = (statements: Statement[]): CMakeCommand[] =>
  statements.flat().flatMap((clause) => [clause, ...flatten(clause.body)]);

const print = (statements: Statement[]): string =>
  flatten(statements)
    .map((command) => `${printCommand(command)}\n`)
    .join('');

const hasTestWord = (text: string) => TEST_WORD.test(text.replace(/([a-z])([A-Z])/g, '$1_$2'));
const listVariables = (argument: string) => [...argument.matchAll(/\$\{(\w+)\}/g)].map(([, name = '']) => name);
const isCodeFile = (argument: string) =>
  SOURCE.test(unquote(argument)) &&
  !isTestPath(unquote(argument)) &&
  !listVariables(argument).some(hasTestWord) &&
  !/\$\{\w+\}[^/]*$|\*/.test(argument);

/** Tells the statements that are only there for tests, going by the targets and variables that `statements` define. */
function testPartFinder(statements: Statement[]): IsTestPart {
  const commands = flatten(statements);
  const variables = new Set<string>();
  const namesTests = (argument: string) =>
    isTestPath(unquote(argument)) || listVariables(argument).some((name) => variables.has(name) || hasTestWord(name));
  const targets = new Set<string>();
  for (const { name, args } of commands) {
    const [first = '', ...rest] = args;
    if (!rest.some(namesTests)) continue;
    if (SETS_VARIABLE.test(name)) variables.add((name === 'set' ? first : rest[0]) ?? '');
    if (name === 'add_executable' || (/^(add_library|target_sources)$/.test(name) && !rest.some(isCodeFile)))
      targets.add(first);
  }
  const isTestCommand = ({ name, args }: CMakeCommand): boolean => {
    const [first = '', second = ''] = args;
    if (ABOUT_TARGET.test(name)) return targets.has(first);
    if (name === 'set_property') return first === 'TEST' || targets.has(second);
    if (/^(project|install|message|option)$/.test(name)) return false;
    const subject = /^(list|file)$/.test(name) ? second : first;
    return (
      hasTestWord(name) || hasTestWord(subject) || variables.has(subject) || targets.has(first) || args.some(namesTests)
    );
  };
  const registersTests = (block: Statement) => flatten([block]).some(({ name }) => hasTestWord(name));
  // A loop over test names often builds each from a list that has a plain name.
  for (const [{ name, args }] of walk(statements).filter(registersTests)) {
    if (name === 'foreach') for (const word of args.slice(1)) variables.add(listVariables(word)[0] ?? word);
  }
  const functions = new Set(
    walk(statements)
      .filter((block) => /^(function|macro)$/.test(block[0].name) && registersTests(block))
      .map(([{ args }]) => args[0]?.toLowerCase()),
  );
  return (statement) => {
    const [head] = statement;
    if (statement.length === 1) return functions.has(head.name) || isTestCommand(head);
    // A condition may hold both kinds, so its statements are told apart one by one.
    return head.name !== 'if' && registersTests(statement);
  };
}

const walk = (statements: Statement[]): Statement[] =>
  statements.flatMap((statement) => [statement, ...statement.flatMap(({ body }) => walk(body))]);

/** The executables that are built from code alone. */
function listPrograms(statements: Statement[], isTestPart: IsTestPart): string[] {
  return statements.flatMap((statement) => {
    const [{ name, args }] = statement;
    if (isTestPart(statement)) return [];
    if (name === 'add_executable') return args.slice(0, 1);
    return statement.flatMap(({ body }) => listPrograms(body, isTestPart));
  });
}

/** The statements without those that register a test on one of `programs`, or set such a test's properties. */
function withoutTestsOn(programs: string[], statements: Statement[]): Statement[] {
  const uses = (names: string[], { args }: CMakeCommand) =>
    args.some((word) => names.includes(word.replace(/^"?\$<TARGET_FILE:(.*)>"?$/, '$1')));
  const tests = flatten(statements)
    .filter((command) => command.name === 'add_test' && uses(programs, command))
    .flatMap(({ args }) => (args[0] === 'NAME' ? args[1] : args[0]) ?? []);
  const isOrphan = ([head]: Statement) => hasTestWord(head.name) && uses([...programs, ...tests], head);
  const prune = (list: Statement[]): Statement[] =>
    list.filter((one) => !isOrphan(one)).map((one) => mapBodies(one, prune));
  return prune(statements);
}

const mapBodies = (statement: Statement, change: (body: Statement[], index: number) => Statement[]) =>
  statement.map((clause, index) => ({ ...clause, body: change(clause.body, index) })) as Statement;

/** The statements of `code`, with the test parts of `tests` in place of its own and in the same order among the rest. */
function merge(code: Statement[], tests: Statement[], isTestPart: IsTestPart): Statement[] {
  const identify = (statement: Statement) => {
    const [{ name, args }] = statement;
    const heads = statement.length > 1 ? statement.slice(0, -1).map(printCommand) : [name, args[0]];
    return [isTestPart(statement), ...heads].join('\0');
  };
  const combine = (own: Statement, other?: Statement) =>
    mapBodies(own, (body, index) => merge(body, other?.[index]?.body ?? [], isTestPart));
  const codeParts = (list: Statement[]) => list.filter((one) => !isTestPart(one)).map((one) => combine(one));
  const identities = code.map(identify);
  const merged: Statement[] = [];
  let waiting: Statement[] = [];
  let next = 0;
  for (const statement of tests) {
    const at = identities.indexOf(identify(statement), next);
    const own = code[at];
    if (own) {
      const joined = isTestPart(own) ? withCodeFiles(statement, own) : combine(own, statement);
      merged.push(...codeParts(code.slice(next, at)), ...waiting, joined);
      [waiting, next] = [[], at + 1];
    } else if (isTestPart(statement) || isImport(statement[0])) waiting.push(statement);
    else {
      const block = mapBodies(statement, (body) => merge([], body, isTestPart));
      if (block.some(({ body }) => body.length > 0)) waiting.push(block);
    }
  }
  return [...merged, ...codeParts(code.slice(next)), ...waiting];
}

/** Whether it loads a package or one of CMake's modules. Tests may need it, and it does the code no harm. */
const isImport = ({ name, args: [first = ''] }: CMakeCommand) =>
  /^(include|find_package)$/.test(name) && /^\w+$/.test(first);

/** A test program may be compiled straight from the code's files, and which those are is for the code to say. */
function withCodeFiles(tests: Statement, [code]: Statement): Statement {
  const [{ name, args }] = tests;
  if (!LISTS_SOURCES.test(name)) return tests;
  const kept = args.filter((word) => !isCodeFile(word) || code.args.includes(word));
  const added = code.args.filter((word) => isCodeFile(word) && !args.includes(word));
  return [{ name, args: [...kept, ...added], body: [] }];
}
