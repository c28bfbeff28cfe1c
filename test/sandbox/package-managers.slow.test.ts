import { execFileSync } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { expect, test, vi } from 'vitest';
import { findProgram } from '../../src/sandbox/confinement/toolchains.ts';
import { listener, newFolders, opened, setEnv } from './sandbox-setup.ts';

vi.mock('node:dns/promises', { spy: true });

test('npm installs from a granted registry', async () => {
  const registry = new URL(execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8', stdio: 'pipe' }));
  const { run } = await opened({}, newFolders({ 'package.json': '{}' }));
  const result = await run(`npm install --no-audit ms@2 && node -p 'require("ms")("1s")'`, {
    env: { npm_config_registry: registry.href },
    network: { hosts: [registry.host], public: false },
  });
  expect(result).toMatchObject({ exitCode: 0, hosts: { reached: [registry.host], blocked: [] } });
  expect(result.output).toContain('1000');
});

const MANAGERS = {
  python3: (url) => `python3 -m venv env && env/bin/pip download --retries 0 --index-url ${url} example`,
  go: (url) => `GOPROXY=${url} GOSUMDB=off go mod download example.com/example@v1.0.0`,
  cargo: (url) => `CARGO_NET_RETRY=0 cargo search example --index sparse+${url}/`,
  mvn: (url) => `
    mkdir ~/.m2
    echo '<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors></settings>' \
      >~/.m2/settings.xml
    mvn --batch-mode com.example:example:1:goal`,
};

// The stand-in speaks no TLS, so each client fails after the part that is the sandbox's.
for (const [program, fetchFrom] of Object.entries(MANAGERS)) {
  test.skipIf(!findProgram(program, process.env.PATH))(`${program} finds its way to a granted registry`, async () => {
    setEnv({ HTTP_PROXY: undefined, HTTPS_PROXY: undefined, http_proxy: undefined, https_proxy: undefined });
    vi.mocked(lookup).mockResolvedValue([{ address: '127.0.0.1', family: 4 }]);
    const registry = await listener();
    const host = registry.host.replace('127.0.0.1', 'registry.example.com');
    const { run } = await opened();
    const { hosts, output } = await run(fetchFrom(`https://${host}`), { network: { hosts: [host], public: false } });
    vi.mocked(lookup).mockReset();
    expect(hosts.reached, output).toEqual([host]);
    expect(registry.connections).toBeGreaterThan(0);
  });
}
