import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** A git remote that takes requests and answers none. `hungUp` resolves when the first client's process lets go. */
export async function silentServer() {
  const [asked, hungUp] = [Promise.withResolvers(), Promise.withResolvers()];
  const server = createServer((request) => {
    request.socket.on('close', hungUp.resolve);
    asked.resolve();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/silent.git`, asked: asked.promise, hungUp: hungUp.promise };
}
