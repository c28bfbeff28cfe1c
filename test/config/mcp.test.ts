import { expect, test } from 'vitest';
import { mcpServers } from '../../src/config/mcp.ts';
import { mcpFile } from '../agent/everything.ts';

const valid = { command: 'wiki', roles: ['coder'], tools: ['find'] };

test('no file means no servers, and YAML with one name for a list is read like JSON', () => {
  expect(mcpServers({ MCP_CONFIG: ' ' })).toEqual([]);
  const file = mcpFile('\ufeffmcpServers:\r\n  wiki: { command: wiki, roles: coder, tools: find, env: { PORT: 80 } }');
  expect(mcpServers({ MCP_CONFIG: file })).toMatchObject([
    { ...valid, name: 'wiki', env: { PORT: '80' }, timeout: 60 },
  ]);
});

test.each([
  [{ wiki: { ...valid, tools: undefined } }, 'mcpServers.wiki.tools must list the tools that may be used'],
  [{ wiki: { ...valid, roles: ['tester'] } }, 'roles[0] must be one of planner, coder'],
  [{ wiki: { ...valid, url: 'http://127.0.0.1/mcp' } }, 'needs either a command or a url'],
  [{ wiki: { ...valid, timout: 3 } }, 'has no setting timout'],
  [{ 'my wiki': valid }, 'needs a name of'],
  [{ wiki: { ...valid, env: { KEY: `\${WIKI_KEY}` } } }, `env.KEY uses \${WIKI_KEY}, which is not set`],
  [{ wiki: { ...valid, args: [`--key=\${WEBHOOK_SECRET}`] } }, "is Patchproof's own and is not passed on"],
  ['', 'the file must hold mcpServers'],
  ['{ "mcpServers": [', 'MCP_CONFIG cannot be read'],
])('says what is wrong with %j', (servers, message) => {
  expect(() => mcpServers({ MCP_CONFIG: mcpFile(servers), WEBHOOK_SECRET: 'secret' })).toThrow(message);
});
