// The task runners whose tasks are in pyproject.toml.
import { canonical, entriesAt, isTable, parseDocument, type Table } from '../../text/document.ts';
import type { TaskDefinition, TaskRunner } from '../shared/tasks.ts';

const read = (text: string) => parseDocument('pyproject.toml', text);

/** Settings that only describe a task. */
const form = (written: unknown) => canonical(isTable(written) ? { ...written, help: undefined } : written);

/** A task of Poe the Poet or PDM. A text in a list runs the task of that name, if there is one, and else is a command. */
function readTasks(entries: [string, unknown][]): Map<string, TaskDefinition> {
  const names = new Set(entries.map(([name]) => name));
  const toTask = (written: unknown): TaskDefinition => {
    const task: TaskDefinition = { commands: [], needs: [], form: form(written) };
    const add = (item: unknown, mayBeName: boolean): void => {
      if (Array.isArray(item)) for (const one of item) add(one, true);
      else if (isTable(item)) addTable(item);
      else if (typeof item === 'string') {
        const [first = ''] = item.trim().split(/\s/);
        if (mayBeName && names.has(first)) task.needs.push(first);
        else task.commands.push(item);
      }
    };
    const addTable = ({ cmd, shell, ref, deps, sequence, parallel, composite, default_item_type: type }: Table) => {
      add(Array.isArray(cmd) ? cmd.join(' ') : (cmd ?? shell), false);
      for (const item of [deps, ref, sequence, parallel, composite].flat())
        add(item, type === undefined || type === 'ref');
    };
    add(written, false);
    return task;
  };
  return new Map(entries.map(([name, written]) => [name, toTask(written)]));
}

const poe: TaskRunner = {
  program: 'poe',
  files: ['pyproject.toml'],
  takesValue: /^(-[Ce]|--(directory|executor|root))$/,
  read: (text) => readTasks(entriesAt(read(text), 'tool', 'poe', 'tasks')),
};

const pdm: TaskRunner = {
  program: 'pdm',
  files: ['pyproject.toml'],
  takesValue: /^(-p|--(project|venv))$/,
  read: (text) => readTasks(entriesAt(read(text), 'tool', 'pdm', 'scripts')),
};

/** A script is called as `environment:name`, or by its name in the environment that an option or a variable chooses. */
const hatch: TaskRunner = {
  program: 'hatch',
  files: ['hatch.toml', 'pyproject.toml'],
  takesValue: /^(-e|--env)$/,
  read(text) {
    const document = read(text);
    const tasks = new Map<string, TaskDefinition>();
    for (const [environment, settings] of [
      ...entriesAt(document, 'envs'),
      ...entriesAt(document, 'tool', 'hatch', 'envs'),
    ]) {
      for (const [name, { needs, ...task }] of readTasks(entriesAt(settings, 'scripts'))) {
        tasks.set(`${environment}:${name}`, { ...task, needs: needs.map((one) => `${environment}:${one}`) });
        const others = tasks.get(name)?.needs ?? [];
        tasks.set(name, { commands: [], needs: [...others, `${environment}:${name}`], form: '' });
      }
    }
    return tasks;
  },
};

/** Those whose tasks run in the project's own environment, so that set-up provides for their commands. */
export const SHARING_RUNNERS = [poe, pdm];
export const TASK_RUNNERS = [...SHARING_RUNNERS, hatch];
