import { BlockList, isIP } from 'node:net';

/** IANA's special-purpose ranges, and Azure's host agent, which has an address that looks public. */
const SPECIAL = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '168.63.129.16/32',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.88.99.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
  '2001::/23',
  '2001:db8::/32',
  '2002::/16',
  '3fff::/20',
];

const ipFamily = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function toBlockList(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = '', bits] = range.split('/');
    if (bits) list.addSubnet(address, Number(bits), ipFamily(address));
    else list.addAddress(address, ipFamily(address));
  }
  return list;
}

const special = toBlockList(SPECIAL);
/** The IPv6 range that is routed on the internet. It leaves out the forms that wrap an IPv4 address. */
const globalUnicast = toBlockList(['2000::/3']);

/** Whether there are addresses, and each is on the public internet and is none of this machine's `own`. */
export function allPublic(addresses: string[], own: string[]): boolean {
  const local = toBlockList(own);
  const isPublic = (address: string) => {
    const family = ipFamily(address);
    if (!isIP(address) || (family === 'ipv6' && !globalUnicast.check(address, family))) return false;
    return !special.check(address, family) && !local.check(address, family);
  };
  return addresses.length > 0 && addresses.every(isPublic);
}
