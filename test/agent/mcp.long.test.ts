import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkMcpServer, openOperatorTools } from '../../src/agent/mcp/operator-tools.ts';
import { ToolError } from '../../src/agent/tools/tool.ts';
import { mcpServers } from '../../src/config/mcp.ts';
import { mcpFile, overHttp, overStdio } from './everything.ts';

const SLOW = 'trigger-long-running-operation';

async function open(settings, env = {}) {
  const file = mcpFile({ demo: { roles: ['coder'], tools: ['echo', SLOW], ...settings } });
  const configs = mcpServers({ MCP_CONFIG: file, ...env });
  const warnings = [];
  const servers = await openOperatorTools(configs, (message) => warnings.push(message));
  onTestFinished(servers.close);
  const use = async (name, input = {}, signal = new AbortController().signal) =>
    servers
      .toolsFor('coder')
      .find(({ definition }) => definition.name === `mcp__demo__${name}`)
      .prepare(input)
      .run(60_000, signal);
  const pid = () => Number(readFileSync(join(dirname(file), 'pid'), 'utf8'));
  return { ...servers, config: configs[0], warnings, use, pid };
}

test('a role gets the listed tools and no others; the server gets its own variables and no others', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'the-model-key');
  onTestFinished(() => vi.unstubAllEnvs());
  const tools = ['get-sum', 'get-env', 'get-tiny-image', 'echo', 'ecko'];
  const settings = { ...overStdio, tools, env: { WIKI: `\${WIKI_ACCESS}`, REGION: 'north-by-northwest' } };
  const { toolsFor, use, warnings, close, pid } = await open(settings, { WIKI_ACCESS: 'hunter2hunter2' });
  expect(toolsFor('coder').map(({ definition }) => definition.name.slice(11))).toEqual(tools.slice(0, -1));
  expect(toolsFor('planner')).toEqual([]);
  expect(warnings).toEqual([expect.stringMatching(/has no tool named ecko\. It has: .*echo.*MCP_CONFIG/)]);

  expect(await use('get-sum', { a: 2, b: 3 })).toContain('5');
  await expect(use('get-sum', { a: 'two' })).rejects.toBeInstanceOf(ToolError);
  expect(await use('get-tiny-image')).toContain('[image left out');
  await expect(use('echo', { message: `ghs_${'a'.repeat(36)}` })).rejects.toThrow('holds a token');
  const { HOME, LOGNAME, PATH, SHELL, TERM, USER, ...rest } = JSON.parse(await use('get-env'));
  expect(rest).toEqual({ WIKI: '[redacted]', REGION: 'north-by-northwest' });

  await close();
  expect(() => process.kill(pid(), 0)).toThrow('ESRCH');
});

test('a call ends at its timeout or when its run is cancelled, and a server that dies is started again', async () => {
  const { use, pid, warnings } = await open({ ...overStdio, timeout: 1.5 });
  await expect(use(SLOW, { duration: 30 })).rejects.toThrow('The MCP server demo gave no answer in 2 s');
  await expect(use(SLOW, { duration: 30 }, AbortSignal.timeout(50))).rejects.toMatchObject({ name: 'TimeoutError' });

  const first = pid();
  const dying = expect(use(SLOW, { duration: 30 })).rejects.toThrow('demo was lost during the call');
  await use('echo', { message: 'both are under way' });
  process.kill(first, 'SIGKILL');
  await dying;
  expect(warnings).toEqual([expect.stringContaining('The MCP server demo was lost')]);
  expect(await use('echo', { message: 'again' })).toBe('Echo: again');
  expect(pid()).not.toBe(first);
});

test('over HTTP the headers are sent, and a server that restarts, goes down or comes late is found again', async () => {
  const first = await overHttp();
  const settings = { url: first.url, headers: { Authorization: 'Bearer hunter2hunter2' } };
  const { use, warnings } = await open(settings);
  expect(await use('echo', { message: 'hunter2hunter2' })).toBe('Echo: [redacted]');
  expect(new Set(first.headers.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer hunter2hunter2']));

  await first.kill();
  const second = await overHttp(first.port);
  expect(await use('echo', { message: 'restarted' })).toBe('Echo: restarted');

  await second.kill();
  await expect(use('echo', { message: 'a' })).rejects.toThrow(/demo was lost.*go on without it/);
  await expect(use('echo', { message: 'b' })).rejects.toThrow(/demo is down.*go on without it/);
  expect(warnings.at(-1)).toMatch(/demo cannot be reached.*ECONNREFUSED/);

  const late = await open(settings);
  expect(late.warnings).toEqual([expect.stringMatching(/cannot be reached.*Check its url.*without its tools/)]);
  await overHttp(first.port);
  await vi.waitFor(() => expect(late.toolsFor('coder')).toHaveLength(2), { timeout: 20_000, interval: 200 });
  expect(await checkMcpServer(late.config)).toEqual(['echo', SLOW]);
});

test.each([
  [{ command: './no-such-server' }, /did not start.*ENOENT.*Check its command/],
  [
    {
      command: process.execPath,
      args: ['-e', 'console.error("Bad token", process.env.TOKEN)'],
      env: { TOKEN: 'hunter2hunter2' },
    },
    /did not start.*It last wrote: "Bad token \[redacted\]/,
  ],
])('a command that does not start stops nothing, and the operator is told why (%#)', async (settings, message) => {
  const { toolsFor, warnings, config } = await open(settings);
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(toolsFor('coder')).toEqual([]);
  await expect(checkMcpServer(config)).rejects.toMatchObject({ remedy: expect.stringContaining('MCP_CONFIG') });
});
