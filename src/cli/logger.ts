import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { redact } from '../policy/redact.ts';
import { printable } from '../report/terminal.ts';

const entry = z.object({
  time: z.number(),
  level: z.number(),
  msg: z.string().default(''),
  err: z.object({ stack: z.string() }).optional().catch(undefined),
});

/** JSON lines, or plain lines on a terminal. No secret gets into either. */
export function createLogger(level: string, secrets: string[]): Logger {
  const write = (json: string) => {
    const line = redact(json, secrets);
    process.stdout.write(process.stdout.isTTY ? forPeople(line) : line);
  };
  return pino({ level }, { write });
}

function forPeople(json: string): string {
  const { time, level, msg, err } = entry.parse(JSON.parse(json));
  const label = level >= 40 ? `${pino.levels.labels[level]}: ` : '';
  return printable(`${new Date(time).toTimeString().slice(0, 8)} ${label}${msg}${err ? `\n${err.stack}` : ''}\n`);
}
