/** The exit code for a machine that is not ready. It is not 1, which is a verdict of `verify`. */
const NOT_READY = 2;

export class SetupError extends Error {
  constructor(cause, remedy) {
    super(cause);
    this.remedy = remedy;
  }
}

/** Prints a message on standard error. Standard output belongs to the command, which may be printing JSON. */
export function say(message) {
  process.stderr.write(`patchproof: ${message}\n`);
}

export function explain(error) {
  say(error instanceof SetupError ? `${error.message}\n${error.remedy}` : `Setting up failed: ${error.message}`);
}

/** Runs set-up steps, and ends the process with an explanation if one fails. */
export async function orExit(steps) {
  try {
    await steps();
  } catch (error) {
    explain(error);
    process.exit(NOT_READY);
  }
}
