import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { Outputs } from '../outputs.ts';

/** What a role's tools work with: a checkout, the sandbox, and what the role may do there. */
export interface ToolContext {
  checkout: Checkout;
  sandbox: Sandbox;
  writable: boolean;
  /** False for code that nobody has allowed to run: the role then has no shell. */
  mayRun: boolean;
  signal: AbortSignal;
  /** The run's long outputs, which the file tools can read too. */
  outputs: Outputs;
  /** Resolves when the checkout is filled and its dependencies are installed. Reading files waits only for the first. */
  installed(): Promise<unknown>;
  /** Told of each file that the editor creates. What it returns is added to the tool's result. */
  onCreate?(path: string): Promise<string | undefined>;
  /** Wraps a command so that the repository's services, such as a database, run beside it. */
  withServices(script: string): string;
  /** The instruction files of the folders above a path, if this role has not been given them yet. */
  instructionsFor(path: string): Promise<string>;
}
