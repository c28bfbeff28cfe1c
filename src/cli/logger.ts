import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { errorMessage } from '../config/user-error.ts';
import { printable } from '../report/sanitize.ts';
import { storeFault } from '../store/fault.ts';
import { redact } from '../text/redact.ts';

const REPEAT_MS = 60_000;

const entry = z.object({
  time: z.number(),
  level: z.number(),
  run: z.string().optional().catch(undefined),
  msg: z.string().default(''),
  err: z.object({ stack: z.string() }).optional().catch(undefined),
});

/** JSON lines, or plain lines on a terminal. No secret gets into either. */
export function createLogger(level: string, secrets: string[]): Logger {
  // In a line of JSON, a secret's quotes and backslashes are escaped.
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const write = (json: string) => {
    const line = redact(json, forms);
    process.stdout.write(process.stdout.isTTY ? forPeople(line) : line);
  };
  // An error's other fields can hold a whole request, or a database client with its password.
  const err = (error: unknown) =>
    error instanceof Error
      ? { type: error.name, message: error.message, stack: pino.stdSerializers.err(error).stack }
      : error;
  return pino({ level, serializers: { err } }, { write });
}

function forPeople(json: string): string {
  const { time, level, run, msg, err } = entry.parse(JSON.parse(json));
  const label = level >= 40 ? `${pino.levels.labels[level]}: ` : '';
  return printable(
    `${new Date(time).toTimeString().slice(0, 8)} ${run ? `[${run.slice(0, 8)}] ` : ''}${label}${msg}${err ? `\n${err.stack}` : ''}\n`,
  );
}

/** For a fault that is met at every poll while it lasts. One of the store's is given as its cause and remedy. */
export function faultLogger(log: Logger, what: string): (error: unknown, run?: string) => void {
  let last = { message: '', at: 0 };
  return (error, run) => {
    const message = errorMessage(error);
    if (!run && message === last.message && Date.now() - last.at < REPEAT_MS) return;
    last = { message, at: Date.now() };
    const fault = storeFault(error);
    if (fault) log.error({ run }, `${fault.message} ${fault.remedy} Stored runs will carry on.`);
    else log.error({ run, err: error }, what);
  };
}
