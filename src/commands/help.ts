import { nearest } from '../config/spelling.ts';
import { decline } from '../jobs/publish/notices.ts';
import { code, paragraphs, table } from '../report/markdown.ts';
import type { Command, CommandContext } from './command.ts';

const PLACES = { issue: 'an issue', pull: 'a pull request', both: 'anywhere' };

/** The table of commands that the help and the manual show. */
export function commandTable(commands: Command[]): string {
  const rows = commands.flatMap(({ name, on, help }) =>
    Object.entries(typeof help === 'string' ? { [PLACES[on]]: help } : help).map((row) => [
      `\`/agent ${name}\``,
      ...row,
    ]),
  );
  return table(['Command', 'Where', 'What it does'], rows);
}

/** The help, led by what was wrong with `word` if that is no command or was given in the wrong place. */
export function helpNotice(commands: Command[], word: string): string {
  const names = commands.map(({ name }) => name);
  const command = commands.find(({ name }) => name === word);
  const fault = command ? `works on ${command.on === 'issue' ? 'issues' : 'pull requests'} only` : 'is not a command';
  const meant = !command && nearest(word, [...names, ...commands.flatMap(({ aliases = [] }) => aliases)]);
  const guided = commands.filter(({ takesGuidance }) => takesGuidance).map(({ name }) => `\`${name}\``);
  return paragraphs(
    word !== 'help' &&
      `${code(`/agent ${word}`, 60)} ${fault}, so nothing was started.${meant ? ` Did you mean \`/agent ${meant}\`?` : ''}`,
    commandTable(commands),
    `Guidance may follow ${new Intl.ListFormat('en-GB').format(guided)}. For anything else, mention the App, or write a sentence after \`/agent\`.`,
  );
}

/** Answers a command with the help. */
export const giveHelp = (ctx: CommandContext, commands: Command[]) =>
  decline(ctx, helpNotice(commands, ctx.job.command), 'help was given');

/** `/agent help` is given the list that it is part of. */
export const createHelpCommand = (listCommands: () => Command[]): Command => ({
  name: 'help',
  on: 'both',
  help: 'Lists the commands.',
  quick: true,
  run: (ctx) => giveHelp(ctx, listCommands()),
});
