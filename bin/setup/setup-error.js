/** 1 is a verdict of `verify`, so a machine that is not ready must not end with it. */
const NOT_READY = 2;

export class SetupError extends Error {
  constructor(cause, remedy) {
    super(cause);
    this.remedy = remedy;
  }
}

/** Standard output belongs to the command, which may be printing JSON. */
export function say(message) {
  process.stderr.write(`patchproof: ${message}\n`);
}

export function explain(error) {
  say(error instanceof SetupError ? `${error.message}\n${error.remedy}` : `Setting up failed: ${error.message}`);
}

export async function orExit(steps) {
  try {
    await steps();
  } catch (error) {
    explain(error);
    process.exit(NOT_READY);
  }
}
