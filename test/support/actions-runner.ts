import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { parse } from 'yaml';
import { networkGuardFlag } from '../../testkit/network-guard.ts';
import { tempDir } from './git-repo.ts';

const ROOT = join(import.meta.dirname, '../..');

export const ACTION = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

function evaluate(expression, contexts) {
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), []).parse();
  return new Evaluator(tree, JSON.parse(JSON.stringify(contexts), data.reviver)).evaluate().coerceString();
}

/** The commands in a log that a runner would obey, in either of its two syntaxes. */
export function obeyedCommands(log) {
  const obeyed = [];
  let awaited = '';
  for (const line of log.split(/\r\n|[\r\n]/)) {
    const [, name, properties = '', message] =
      /^\s*::([\w-]+)(?: (.*?))?::(.*)$/s.exec(line) ?? /##\[([\w-]+)(?: (.*?))?\](.*)$/s.exec(line) ?? [];
    if (awaited) awaited = name === awaited ? '' : awaited;
    else if (name === 'stop-commands') awaited = message;
    else if (name) {
      const pairs = properties.split(',').map((pair) => pair.split(/=(.*)/s, 2).map(decodeURIComponent));
      obeyed.push({ name, ...Object.fromEntries(pairs), message: decodeURIComponent(message) });
    }
  }
  return obeyed;
}

/** An archive of some paths, made as `actions/cache` makes it. */
export function packAsCache(workspace, ...paths) {
  const archive = join(tempDir(), 'cache.tgz');
  execFileSync('tar', [
    '--posix',
    '-czf',
    archive,
    '-P',
    '-C',
    workspace,
    ...paths.map((path) => relative(workspace, path)),
  ]);
  return archive;
}

/**
 * Runs the steps of action.yml as a runner would, with its variables and event file. `caches` stands in for GitHub's
 * cache service, which looks in the job's own ref before the default branch.
 */
export async function runAction({ github, event, inputs = {}, env = {}, temp, caches, beforeRestore }) {
  const files = tempDir();
  const [eventFile, summaryFile] = [join(files, 'event.json'), join(files, 'summary')];
  writeFileSync(eventFile, JSON.stringify(event));
  writeFileSync(summaryFile, '');
  const contexts = { github, env, runner: { temp }, steps: {}, inputs: {} };
  const expand = (text) => String(text).replace(/\$\{\{(.*?)\}\}/g, (_, inner) => evaluate(inner, contexts));
  const expandAll = (values = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, text]) => [name, expand(text)]));
  for (const [name, input] of Object.entries(ACTION.inputs))
    contexts.inputs[name] = inputs[name] ?? expand(input.default);
  const variables = {
    ...Object.fromEntries(
      Object.entries(github).flatMap(([name, value]) =>
        name === 'token' ? [] : [[`GITHUB_${name.toUpperCase()}`, value]],
      ),
    ),
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: process.env.HOME,
    NODE_OPTIONS: networkGuardFlag(),
    TOOLCHAINS: 'host',
    CI: 'true',
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_STEP_SUMMARY: summaryFile,
    RUNNER_TEMP: temp,
    // Which keeps the action from changing this machine's kernel settings.
    RUNNER_ENVIRONMENT: 'self-hosted',
    ...env,
  };

  let [log, exitCode] = ['', 0];
  for (const step of ACTION.runs.steps) {
    if (exitCode !== 0 || (step.if && evaluate(step.if, contexts) !== 'true')) continue;
    const given = expandAll(step.with);
    if (step.uses?.startsWith('actions/cache/save@')) {
      caches.push({ ref: github.ref, key: given.key, archive: packAsCache(github.workspace, given.path) });
    } else if (step.uses?.startsWith('actions/cache/restore@')) {
      beforeRestore?.(given.key);
      const inScope = (scope) => caches.findLast(({ ref, key }) => ref === scope && key.startsWith(given.key));
      const found = inScope(github.ref) ?? inScope('refs/heads/main');
      const options = { env: { ...variables, ...expandAll(step.env) } };
      if (found) execFileSync('tar', ['-xzf', found.archive, '-P', '-C', github.workspace], options);
    } else {
      const outputFile = join(files, step.id);
      const options = {
        cwd: github.workspace,
        env: { ...variables, ...expandAll(step.env), GITHUB_OUTPUT: outputFile },
      };
      const args = ['--noprofile', '--norc', '-eo', 'pipefail', '-c', expand(step.run)];
      const [error, ...streams] = await new Promise((resolve) =>
        execFile(step.shell, args, options, (...all) => resolve(all)),
      );
      [log, exitCode] = [log + streams.join(''), error?.code ?? 0];
      const lines = existsSync(outputFile) ? readFileSync(outputFile, 'utf8').split('\n').filter(Boolean) : [];
      contexts.steps[step.id] = { outputs: Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2))) };
    }
  }
  const outputs = Object.fromEntries(Object.entries(ACTION.outputs).map(([name, { value }]) => [name, expand(value)]));
  const evidence = outputs['evidence-file'] ? JSON.parse(readFileSync(outputs['evidence-file'], 'utf8')) : undefined;
  return {
    exitCode,
    log,
    outputs,
    evidence,
    commands: obeyedCommands(log),
    summary: readFileSync(summaryFile, 'utf8'),
  };
}
