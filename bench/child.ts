import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Env } from '../src/config/settings.ts';

/** A module in a process of its own, which answers one question at a time. */
export function startChild(module: URL, env: Env, execArgv: string[] = []) {
  const child = fork(module, { env, execArgv, stdio: ['ignore', 2, 2, 'ipc'] });
  const exited = once(child, 'exit');
  const died = exited.then(([code]) => Promise.reject(new Error(`${module.pathname} ended with ${code}.`)));
  died.catch(() => undefined);
  return {
    pid: child.pid ?? 0,
    async ask<T>(question: object): Promise<T> {
      const answer = once(child, 'message');
      child.send(question);
      return (await Promise.race([answer, died]))[0];
    },
    async close(): Promise<void> {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/** The child's end. It lives no longer than its parent. */
export function serveParent<Question>(
  answer: (question: Question) => Promise<object>,
  stop?: () => Promise<void>,
): void {
  process.on('message', async (question) => process.send?.(await answer(question as Question)));
  process.once('disconnect', async () => {
    await stop?.();
    process.exit();
  });
}
