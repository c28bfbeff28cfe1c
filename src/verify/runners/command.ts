import { posix } from 'node:path';
import { ASSIGNMENT, simpleCommands } from '../../syntax/shell.ts';
import { quote } from '../../text/quote.ts';
import type { Invocation, Prefix } from './runner.ts';

/** Programs that run the rest of their arguments, and the verb that each may take first. */
const LAUNCHER =
  /^(env|exec|time|timeout|nice|xvfb-run|cross-env(-shell)?|dotenv|env-cmd|nyc|c8|istanbul|npx|pnpx|bunx|uvx?|poetry|pipenv|pdm|hatch|coverage|npm|pnpm|yarn|bun|node|tsx|ts-node|bash|sh|py|(python|pypy)[\d.]*)$/;
const LAUNCHER_WORD = /^(run|run-script|exec|dlx|x|cover|\d+[smh]?)$/;

/** For each simple command, every program that it may be starting: each launcher, then what that launches. */
export function findInvocations(script: string): Invocation[][] {
  return simpleCommands(script).map((command) => {
    const words = command.map(({ text }) => text);
    const found: Invocation[] = [];
    for (const [index, word] of words.entries()) {
      if (ASSIGNMENT.test(word) || word.startsWith('-') || (found.length > 0 && LAUNCHER_WORD.test(word))) continue;
      const program = posix.basename(word).replace(/@[^/]*$/, '');
      found.push({
        program: /node_modules\/|\.bin\//.test(word) ? program.replace(/\.[cm]?js$/, '') : program,
        args: words.slice(index + 1),
      });
      const mayBeValue = /^-(?!-?$|m$)[^=]*$/.test(words[index - 1] ?? '');
      if (!LAUNCHER.test(program) && !mayBeValue) break;
    }
    return found;
  });
}

/** The script, with each prefix in front of its variable's value: the inherited one, and any that the script sets. */
export function withPrefixes(script: string, prefixes: Prefix[]): string {
  let edited = script;
  for (const { start } of simpleCommands(script)
    .flat()
    .sort((a, b) => b.start - a.start)) {
    for (const { variable, value, separator } of prefixes.filter((p) => script.startsWith(`${p.variable}=`, start))) {
      const at = start + variable.length + 1;
      edited = edited.slice(0, at) + quote(value + separator) + edited.slice(at);
    }
  }
  const exports = prefixes.map(
    ({ variable, value, separator }) =>
      `export ${variable}=${quote(value)}"\${${variable}:+${separator}$${variable}}"\n`,
  );
  return exports.join('') + edited;
}
