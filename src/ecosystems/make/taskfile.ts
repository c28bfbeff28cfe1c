import { canonical, entriesAt, isTable, valueAt } from '../../text/document.ts';
import { quote } from '../../text/quote.ts';
import { yamlTable } from '../shared/host.ts';
import { DEFAULT_TASK, expandVariables, maySteer, type TaskDefinition, type TaskRunner } from '../shared/tasks.ts';

const REFERENCE = /\{\{-? *\.?([^{}]{0,200}?) *-?\}\}/g;

/** Task, whose included files are not followed. */
export const task: TaskRunner = {
  program: 'task',
  files: ['Taskfile', 'taskfile', 'Taskfile.dist', 'taskfile.dist'].flatMap((name) => [`${name}.yml`, `${name}.yaml`]),
  takesValue: /^(-[tdoC]|--(taskfile|dir|output|concurrency))$/,
  read(text) {
    const document = yamlTable(text);
    const tasks = new Map<string, TaskDefinition>([[DEFAULT_TASK, { commands: [], needs: ['default'], form: '' }]]);
    const shared = entriesAt(document, 'vars');
    for (const [name, written] of entriesAt(document, 'tasks')) {
      const { desc: _, summary: __, aliases, ...settings } = isTable(written) ? written : { cmds: written };
      const variables = [...shared, ...entriesAt(settings, 'vars')];
      const literals = new Map(variables.map(([key, value]) => [key, typeof value === 'object' ? '' : `${value}`]));
      const steps = [settings.cmd, settings.cmds].flat();
      const enter =
        typeof settings.dir === 'string'
          ? `cd ${quote(expandVariables(settings.dir, REFERENCE, literals) || '.')} && `
          : '';
      const own = canonical(settings);
      const form = own + canonical([entriesAt(document, 'env').filter(([key]) => maySteer(key, own)), document.dotenv]);
      tasks.set(name, {
        commands: texts(steps, 'cmd').map((command) => enter + expandVariables(command, REFERENCE, literals)),
        needs: [...texts([settings.deps].flat(), 'task'), ...texts(steps.filter(isTable), 'task')],
        form: form + canonical(shared.filter(([key]) => form.includes(`.${key}`))),
      });
      for (const alias of texts([aliases].flat(), '')) tasks.set(alias, { commands: [], needs: [name], form: name });
    }
    return tasks;
  },
};

/** Of items that are a text, or a table with one under `key`. */
const texts = (items: unknown[], key: string): string[] =>
  items.map((item) => valueAt(item, isTable(item) ? [key] : [])).filter((item) => typeof item === 'string');
