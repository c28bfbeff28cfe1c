import type { LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { canonicalizeHost, isValidHost } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { localInterfaceAddresses } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import type { CommandResult, NetworkGrant } from '../sandbox.ts';
import { allPublic } from './public-addresses.ts';

const MAX_HOSTS = 500;

/** Decides which hosts one command may reach, and remembers what it asked for. */
export class HostFilter {
  readonly #grant: NetworkGrant;
  readonly #resolve: (host: string) => Promise<LookupAddress[]>;
  readonly #judged = new Map<string, LookupAddress[]>();
  readonly #reached = new Set<string>();
  readonly #blocked = new Set<string>();

  constructor(grant: NetworkGrant, resolve: (host: string) => Promise<LookupAddress[]>) {
    this.#grant = grant;
    this.#resolve = resolve;
  }

  get hosts(): CommandResult['hosts'] {
    return { reached: [...this.#reached].sort(), blocked: [...this.#blocked].sort() };
  }

  /** Whether the command may connect to a host, as it spelled the name. The answer is recorded. */
  async admits(spelling: string, port: number): Promise<boolean> {
    const host = isValidHost(spelling) ? canonicalizeHost(spelling) : undefined;
    // The names end up in comments and in later grants, so anything but a plain name is dropped.
    if (!host || !/^[\w.:-]{1,253}$/.test(host)) return false;
    const admitted = this.#isListed(host, port) || (this.#grant.public && (await this.#isPublic(host)));
    const name = isIP(host) === 6 ? `[${host}]` : host;
    const record = admitted ? this.#reached : this.#blocked;
    if (record.size < MAX_HOSTS) record.add(port === 80 || port === 443 ? name : `${name}:${port}`);
    return admitted;
  }

  /** Gives an unlisted host the addresses that were judged, so a second answer from its DNS changes nothing. */
  lookupFor(port: number): LookupFunction {
    return (host, options, callback) => {
      const found = this.#isListed(host, port) ? this.#resolve(host) : Promise.resolve(this.#judged.get(host) ?? []);
      found.then(
        ([first, ...rest]) => {
          if (!first) callback(new Error(`${host} has no address that may be reached`), []);
          else if (options.all) callback(null, [first, ...rest]);
          else callback(null, first.address, first.family);
        },
        (error) => callback(error, []),
      );
    };
  }

  #isListed(host: string, port: number): boolean {
    return this.#grant.hosts.some((listed) => matchesDomainPatternWithPort(host, port, listed));
  }

  async #isPublic(host: string): Promise<boolean> {
    if (this.#judged.has(host)) return true;
    if (this.#judged.size >= MAX_HOSTS) return false;
    const found = isIP(host) ? [{ address: host, family: isIP(host) }] : await this.#resolve(host).catch(() => []);
    const addresses = found.map(({ address }) => address);
    if (!allPublic(addresses, localInterfaceAddresses())) return false;
    this.#judged.set(host, found);
    return true;
  }
}
