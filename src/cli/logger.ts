import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { errorMessage } from '../config/user-error.ts';
import { printable } from '../report/sanitize.ts';
import { storeFault } from '../store/fault.ts';
import { redact } from '../text/redact.ts';

const REPEAT_INTERVAL_MS = 60_000;

const entry = z.object({
  time: z.number(),
  level: z.number(),
  run: z.string().optional().catch(undefined),
  msg: z.string().default(''),
  err: z.object({ stack: z.string() }).optional().catch(undefined),
});

/** A logger that writes JSON lines, or plain lines on a terminal, with `secrets` redacted. */
export function createLogger(level: string, secrets: string[]): Logger {
  // In a line of JSON, a secret's quotes and backslashes are escaped.
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const write = (json: string) => {
    const line = redact(json, forms);
    process.stdout.write(process.stdout.isTTY ? toPlainLine(line) : line);
  };
  // An error's other fields can hold a whole request, or a database client with its password.
  const err = (error: unknown) =>
    error instanceof Error
      ? { type: error.name, message: error.message, stack: pino.stdSerializers.err(error).stack }
      : error;
  return pino({ level, serializers: { err } }, { write });
}

function toPlainLine(json: string): string {
  const { time, level, run, msg, err } = entry.parse(JSON.parse(json));
  const label = level >= 40 ? `${pino.levels.labels[level]}: ` : '';
  return printable(
    `${new Date(time).toTimeString().slice(0, 8)} ${run ? `[${run.slice(0, 8)}] ` : ''}${label}${msg}${err ? `\n${err.stack}` : ''}\n`,
  );
}

/**
 * Makes a function that logs errors under the message `what`. A fault that recurs at every poll is logged once a
 * minute, and one of the store is logged as its cause and remedy.
 */
export function faultLogger(log: Logger, what: string): (error: unknown, run?: string) => void {
  let last = { message: '', at: 0 };
  return (error, run) => {
    const message = errorMessage(error);
    if (!run && message === last.message && Date.now() - last.at < REPEAT_INTERVAL_MS) return;
    last = { message, at: Date.now() };
    const fault = storeFault(error);
    if (fault) log.error({ run }, `${fault.message} ${fault.remedy} Stored runs will carry on.`);
    else log.error({ run, err: error }, what);
  };
}
