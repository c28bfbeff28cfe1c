import { readFileSync } from 'node:fs';
import { getCACertificates } from 'node:tls';
import {
  createMitmCA,
  disposeMitmCASync,
  generateCa,
  type MitmCA,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { CA_VARIABLES } from '../environment.ts';
import { orUndefined } from '../paths.ts';

const RENEWAL_MS = 24 * 3_600_000;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

let current: { authority: MitmCA; made: number } | undefined;

/** The authority that signs what commands see as a registry's certificate. Its key is never written to disk. */
export function proxyAuthority(): MitmCA {
  // Certificates are kept with their authority, and would expire on a server that runs for months.
  if (!current || Date.now() - current.made > RENEWAL_MS) {
    const { certPem, keyPem } = generateCa({ cn: 'Patchproof registry proxy', validityDays: 30 });
    current = { authority: createMitmCA({ caCertPem: certPem, caKeyPem: keyPem }), made: Date.now() };
    // Removes a bundle that the library writes and nothing here reads.
    disposeMitmCASync(current.authority);
  }
  return current.authority;
}

/** Every certificate authority that the host's tools trust, and the `further` ones, in PEM. */
export function trustedAuthorities(further: string[]): string[] {
  const files = new Set(CA_VARIABLES.flatMap((name) => process.env[name] ?? []));
  const named = [...files].map((file) => orUndefined(() => readFileSync(file, 'utf8')) ?? '');
  const all = [...getCACertificates('default'), ...getCACertificates('system'), ...named, ...further];
  return [...new Set(all.join('\n').match(CERTIFICATE))];
}
