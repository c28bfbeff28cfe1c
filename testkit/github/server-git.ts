import { execFile } from 'node:child_process';

interface RunOptions {
  input?: Buffer;
  env?: Record<string, string>;
  /** For commands that answer "no" by exiting with 1. */
  mayDecline?: boolean;
}

/** Git as the stand-in runs it. It shares nothing with the App's own, whose faults it is there to show. */
export class ServerGit {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  bytes(args: string[], { input, env, mayDecline }: RunOptions = {}): Promise<Buffer> {
    const settings = {
      LC_ALL: 'C',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_LITERAL_PATHSPECS: '1',
    };
    const options = { cwd: this.dir, env: { PATH: process.env.PATH, ...settings, ...env }, maxBuffer: Infinity };
    const argv = ['-c', 'core.quotePath=false', '-c', 'maintenance.auto=false', ...args];
    return new Promise((resolve, reject) => {
      const child = execFile('git', argv, { ...options, encoding: 'buffer' }, (error, stdout) => {
        if (error && !(mayDecline && error.code === 1)) reject(error);
        else resolve(stdout);
      });
      // A git that ends without reading its input says why through its exit code.
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  /** Output as text, without its last line ending. */
  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** The records of a command that was given `-z`. */
  async records(args: string[]): Promise<string[]> {
    return (await this.text(args)).split('\0').slice(0, -1);
  }

  async textOrNothing(args: string[]): Promise<string | undefined> {
    return (await this.text(args, { mayDecline: true })) || undefined;
  }
}
