/** Classifies URLs, host names and IP addresses as public or private. Pure functions. */
import ipaddr from 'ipaddr.js';
import { quote, ReynardError } from '../protocol/errors.ts';

export interface Endpoint {
  /** As returned by `canonicalizeHost`. */
  host: string;
  port: number;
}

const LOCAL_NAME = /(^|\.)(localhost|local|internal|home\.arpa)$/;
// VPN clients commonly resolve every name to an address in the benchmarking range.
const FAKE_IP_RANGE = ipaddr.IPv4.parseCIDR('198.18.0.0/15');
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** The canonical form of `host`: lower case, no trailing dot or brackets, and addresses such as 0x7f.1 normalized. */
export function canonicalizeHost(host: string): string {
  const bracketed = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  const name = (URL.parse(`http://${bracketed}`)?.hostname ?? host.toLowerCase()).replace(/^\[|\]$|\.+$/g, '');
  return ipaddr.IPv6.isValid(name) ? ipaddr.process(name).toString() : name;
}

export function isPublicAddress(address: string): boolean {
  const ip = ipaddr.process(address);
  if (ip instanceof ipaddr.IPv4) return ip.range() === 'unicast' || ip.match(FAKE_IP_RANGE);
  // IPv6-only networks reach IPv4 sites through this prefix, so the embedded IPv4 address is checked.
  if (ip.match(NAT64)) return isPublicAddress(ip.toByteArray().slice(12).join('.'));
  return ip.range() === 'unicast' && ip.match(GLOBAL_IPV6);
}

/** Whether the canonical `host` is a private IP address or a local name. Performs no DNS lookup. */
export function isPrivateHost(host: string): boolean {
  return ipaddr.isValid(host) ? !isPublicAddress(host) : LOCAL_NAME.test(host);
}

export function isLoopbackHost(host: string): boolean {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() === 'loopback' : /(^|\.)localhost$/.test(host);
}

export function getEndpoint(url: URL): Endpoint {
  return {
    host: canonicalizeHost(url.hostname),
    port: Number(url.port) || (/^(https|wss):/.test(url.protocol) ? 443 : 80),
  };
}

export function formatAuthority({ host, port }: Endpoint): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** Whether `entry` (`host` or `host:port`) matches an endpoint. If `subdomains` is true, its subdomains match too. */
export function matchesEntry(entry: string, { host, port }: Endpoint, subdomains = false): boolean {
  const [, name = entry, entryPort] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(entry) ?? [];
  if (entryPort && Number(entryPort) !== port) return false;
  const entryHost = canonicalizeHost(name);
  return host === entryHost || (subdomains && host.endsWith(`.${entryHost}`));
}

/** Parses `input` as an address bar does: the default scheme is https, or http for a local host. */
export function parseWebUrl(input: string): URL {
  const text = input.trim();
  const isSchemeless = /^(localhost|[\w-]+(\.[\w-]+)+|\[[\da-f:.]+\]|[\w-]+(?=:\d))(:\d+)?([/?#]|$)/i.test(text);
  const url = URL.parse(isSchemeless ? `http://${text}` : text);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ReynardError('bad-url', `${quote(input)} is not an http or https URL, such as https://example.com/.`, {
      hint: 'serve-files',
    });
  }
  return isSchemeless && !isPrivateHost(getEndpoint(url).host) ? new URL(`https://${text}`) : url;
}
