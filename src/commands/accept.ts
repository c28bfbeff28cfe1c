import type { Command } from './command.ts';

export const acceptCommand: Command = {
  name: 'accept',
  on: 'pull',
  help: 'Accepts the flags that the evidence shows, for as long as their hunks stay as they are.',
  async run(ctx, pull) {
    const { acceptFlags } = await import('../jobs/review/accept-flags.ts');
    return acceptFlags(ctx, pull);
  },
};
