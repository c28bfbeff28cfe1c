import { DEFAULT_TASK, expandVariables, maySteer, type TaskDefinition, type TaskRunner } from '../shared/tasks.ts';

/** Its groups are the attributes, the name, the parameters, the dependencies and the body. */
const RECIPE =
  /^((?:\[.*\n){0,10})@?([A-Za-z_][\w-]*)((?:[^:\n"']|"[^"\n]*"|'[^'\n]*'){0,500}):(?!=)(.*)((?:\n{1,10}[ \t].*)*)/gm;
const VARIABLE = /^(?:export +)?([\w-]+) *:= *(.*)/gm;
const ALIAS = /^alias +([\w-]+) *:= *([\w-]+)/gm;
const REFERENCE = /\{\{ *([^{}]{0,200}?) *\}\}/g;
/** These decide how every recipe runs. */
const SETTING = /^set +(shell|script-interpreter|working-directory|allow-duplicate-recipes|export|dotenv-\w+)\b.*/gm;
const EXPORT = /^export +([\w-]+) *:=.*/gm;
/** The attributes that only say how a recipe is listed. */
const LISTING = /\b(doc|group)[(:] *("[^"\n]*"|'[^'\n]*')\)?|\bprivate\b/g;
const OTHER_SYSTEM = /^(?!.*\b(linux|unix)\b).*\b(windows|macos)\b/s;
const OTHER_LANGUAGE = /^#!(?!.*\b(ba)?sh\b)/;

/** just, whose imports and modules are not followed. */
export const just: TaskRunner = {
  program: 'just',
  files: ['justfile', 'Justfile', '.justfile'],
  takesValue: /^(-[fd]|--(justfile|working-directory|shell|color|dotenv-path))$/,
  read(justfile) {
    const text = justfile.replace(/^\ufeff|\r|^#.*/gm, '').replaceAll('\\\n', ' ');
    const variables = new Map([...text.matchAll(VARIABLE)].map(([, name = '', value = '']) => [name, value.trim()]));
    const literals = new Map(
      [...variables].map(([name, value]) => [name, /^["']([^"']*)["']$/.exec(value)?.[1] ?? '']),
    );
    const settings = text.match(SETTING)?.join('\n') ?? '';
    const exports = [...text.matchAll(EXPORT)];
    const tasks = new Map<string, TaskDefinition>();
    for (const [, attributes = '', name = '', parameters = '', dependencies = '', body = ''] of text.matchAll(RECIPE)) {
      const steering = attributes.replace(LISTING, '').replace(/^\[[, ]*\]\n/gm, '');
      if (OTHER_SYSTEM.test(steering)) continue;
      const lines = body
        .split('\n')
        .map((line) => line.trim())
        .filter((line) => line && !/^#(?!!)/.test(line));
      const commands = lines.map((line) => expandVariables(line.replace(/^[@-]+/, ''), REFERENCE, literals));
      const needs = dependencies.replace(/#.*|"[^"]*"|'[^']*'/g, '').match(/[\w-]+/g) ?? [];
      const written = lines.map((line) => line.replace(/^@/, ''));
      const values = written.map((line) => expandVariables(line, REFERENCE, variables));
      const exported = exports.flatMap(([line, variable = '']) => (maySteer(variable, body) ? line : []));
      const form = [settings, ...exported, steering, parameters.trim(), needs.join(' '), ...written, ...values].join(
        '\n',
      );
      const isScript = OTHER_LANGUAGE.test(lines[0] ?? '');
      if (tasks.size === 0) tasks.set(DEFAULT_TASK, { commands: [], needs: [name], form: name });
      tasks.set(name, { commands: isScript ? [lines[0]?.slice(2) ?? ''] : commands, needs, form });
    }
    for (const [, alias = '', name = ''] of text.matchAll(ALIAS))
      tasks.set(alias, { commands: [], needs: [name], form: name });
    return tasks;
  },
};
