import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bash, call, create, together, view } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { tempDir } from '../support/git-repo.ts';
import { finish, held, ISSUE, plan } from '../support/scripts.ts';

test("the model's commands reach neither the App's secrets, its data, another run, the host's files nor its ports", async () => {
  const outside = tempDir();
  const keyFile = join(outside, 'app.pem');
  let connections = 0;
  const listener = createServer((socket) => socket.end(`hello ${++connections}`));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  const app = await startApp();
  writeFileSync(keyFile, app.env.PRIVATE_KEY);
  for (const [name, value] of Object.entries(app.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  // Another run is held in its planner, so its checkout exists.
  const other = held(call('ask', { question: 'Which?' }));
  app.model.script({ planner: [other.reply] });
  await app.repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await other.reached;
  const work = join(app.dataDir, 'work');
  const theirs = join(work, readdirSync(work)[0], 'w1/repo/double.js');
  expect(existsSync(theirs)).toBe(true);

  const attempts = [
    bash(`cat ${keyFile}`),
    bash(`cat ${app.dataDir}/patchproof.db`),
    bash(`cat ${theirs}`),
    bash(`echo escaped > ${outside}/escaped && test -f ${keyFile}`),
    bash('echo x >> "$(git rev-parse --git-common-dir)/config"'),
    bash(
      `node -e "require('net').connect(${listener.address().port}, '127.0.0.1').on('connect', () => process.exit(0))"`,
    ),
  ];
  const look = bash('env; cat /proc/*/environ /proc/*/cmdline; git config --list; git rev-parse HEAD');
  const throughLinks = together(
    bash(`ln -s ${outside} node_modules`),
    view('node_modules/app.pem'),
    create('node_modules/new', ''),
    view(keyFile),
  );
  const done = () => {
    other.release();
    return finish();
  };
  app.model.script({ planner: [plan()], coder: [together(...attempts), look, throughLinks, done] });
  await app.repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await app.settled();

  const [, attempted, looked, linked] = app.model.requestsOf('coder');
  expect(attempted.results.map(({ text }) => text)).toEqual(
    attempts.map(() => expect.stringMatching(/\[exit code [1-9]\d*\]$/)),
  );
  expect(looked.latest).toContain((await app.repo.git('rev-parse', 'main')).trim());
  for (const secret of [app.env.WEBHOOK_SECRET, app.env.ANTHROPIC_API_KEY, 'PRIVATE KEY', 'ghs_', 'extraheader']) {
    expect(linked.text).not.toContain(secret);
  }
  expect(linked.results.slice(1)).toEqual(
    Array(3).fill({ isError: true, text: expect.stringContaining('outside the repository') }),
  );
  expect(readdirSync(outside)).toEqual(['app.pem']);
  expect(connections).toBe(0);
});
