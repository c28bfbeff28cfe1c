import { acceptCommand } from './accept.ts';
import { approveCommand } from './approve.ts';
import { cancelCommand } from './cancel.ts';
import type { Command } from './command.ts';
import { fixCommand } from './fix.ts';
import { forgetCommand } from './forget.ts';
import { createHelpCommand } from './help.ts';
import { pauseCommand, resumeCommand } from './pause.ts';
import { rememberCommand } from './remember.ts';
import { retryCommand } from './retry.ts';
import { reviewCommand } from './review.ts';
import { verifyCommand } from './verify.ts';

/**
 * Every command, in the order of the help. Parsing, dispatch, the help and the manual's table all come from this list.
 */
export const COMMANDS: Command[] = [
  retryCommand,
  approveCommand,
  reviewCommand,
  verifyCommand,
  fixCommand,
  acceptCommand,
  pauseCommand,
  resumeCommand,
  cancelCommand,
  rememberCommand,
  forgetCommand,
  createHelpCommand(() => COMMANDS),
];

export const worksHere = ({ on }: Command, onPull: boolean) => on !== (onPull ? 'issue' : 'pull');

export const findCommand = (word: string): Command | undefined =>
  COMMANDS.find(({ name, aliases }) => name === word || aliases?.includes(word));
