import { type ChangedFile, fileName, without } from '../../text/lines.ts';
import { BUILD_TASK, CHECK_TASK, mayJudge } from '../shared/tasks.ts';

/** In the order in which make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

/** These decide how every recipe runs, and whether its failure counts. */
const GLOBAL = ['SHELL', '.SHELLFLAGS', 'MAKEFLAGS', '.IGNORE', '.ONESHELL'];

/** Its groups are the targets, their prerequisites and the recipe. */
export const RULE = /^([\w.][\w./ -]{0,200})::?(?![:=])(.*)((?:\n+\t.*)*)/gm;
export const VARIABLE = /^(?:(?:export|override) +)?([\w.-]+)[ \t]*[:+?!]{0,2}=(.*)/gm;

/** The words of a target's rules or of a variable's values, and the names that it hands its work to. */
interface Definition {
  isVariable: boolean;
  words: string[];
  uses: string[];
}

/** What a change to a Makefile alters of the checks' targets, or that a new one takes the old one's place. */
export function changedScripts({ path, status, before, after }: ChangedFile, calls: string[][]) {
  if (!MAKEFILES.includes(fileName(path))) return undefined;
  if (status !== 'modified' && status !== 'deleted' && calls.length > 0)
    return [{ message: 'make may read this file in place of the one that the base has.' }];
  return changedInMakefile(before, after, calls.flat()).map((name) => ({
    name,
    message: `"${name}", which make's checks rest on, was changed.`,
  }));
}

/** The targets and variables that a change alters, of those that the `called` ones and the usual checks rest on. */
function changedInMakefile(before: string, after: string, called: string[]): string[] {
  const [old, fresh] = [definitionsIn(before), definitionsIn(after)];
  const isCheck = (name: string) => CHECK_TASK.test(name) || (called.includes(name) && !BUILD_TASK.test(name));
  const checks = [...old].flatMap(([name, { isVariable }]) => (!isVariable && isCheck(name) ? name : []));
  const reached = new Set(checks.length > 0 ? [...checks, ...GLOBAL] : []);
  for (const name of reached) for (const used of old.get(name)?.uses ?? []) reached.add(used);
  return [...reached].filter((name) => differs(old.get(name), fresh.get(name)));
}

function differs(old: Definition | undefined, fresh: Definition | undefined): boolean {
  if (!old || !fresh) return old !== fresh;
  if (!old.isVariable) return old.words.join(' ') !== fresh.words.join(' ');
  // A list of sources or tests may gain files.
  const gained = without(fresh.words, old.words, String);
  return without(old.words, fresh.words, String).length > 0 || gained.some((word) => !/^\w[\w./-]*$/.test(word));
}

function definitionsIn(makefile: string): Map<string, Definition> {
  const text = makefile.replace(/\r|^#.*/gm, '').replaceAll('\\\n', ' ');
  const definitions = new Map<string, Definition>();
  const define = (name: string, isVariable: boolean, content: string, targets: string[] = []) => {
    const definition = definitions.get(name) ?? { isVariable, words: [], uses: [] };
    definitions.set(name, definition);
    for (const word of wordsIn(content)) definition.words.push(word);
    for (const [, variable = ''] of content.matchAll(/\$[({]([\w.-]+)/g)) definition.uses.push(variable);
    for (const target of targets) if (!BUILD_TASK.test(target)) definition.uses.push(target);
  };
  for (const [, name = '', value = ''] of text.matchAll(VARIABLE)) define(name, true, value);
  const rules = [...text.matchAll(RULE)];
  const phony = new Set(rules.flatMap(([, names, listed = '']) => (names === '.PHONY' ? wordsIn(listed) : [])));
  const standing = rules.flatMap(([, names = '', needs = '']) => (/^\s*(#|$)/.test(needs) ? wordsIn(names) : []));
  const tasks = new Set([...phony, ...standing].filter((name) => /^[\w-]+$/.test(name) && mayJudge(name)));
  for (const [, names = '', prerequisites = '', recipe = ''] of rules) {
    // A target with a recipe needs most of its prerequisites built; one without is nothing but them.
    const handedTo = recipe ? (recipe.match(/(?<=\$[({]MAKE[)}] |\bmake )[\w -]+/g)?.join(' ') ?? '') : prerequisites;
    const targets = [...wordsIn(handedTo), ...wordsIn(prerequisites).filter((name) => tasks.has(name))];
    for (const name of wordsIn(names)) define(name, false, `${prerequisites} ${recipe}`, targets);
  }
  return definitions;
}

const wordsIn = (text: string): string[] => text.match(/\S+/g) ?? [];
