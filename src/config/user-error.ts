/** A fault that the person reading it can fix. The message names the cause; `remedy` says what to do. */
export class UserError extends Error {
  readonly remedy: string;

  constructor(cause: string, remedy: string, options?: ErrorOptions) {
    super(cause, options);
    this.name = new.target.name;
    this.remedy = remedy;
  }
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
